package tensor

// Cell is a type that a tensor's values are held in.
type Cell interface{ float32 | float64 }

// Storage is a tensor's cells in row-major order, in one of two precisions. Narrow cells take half the memory, and
// serve where the values came as float32 or as small integers. All arithmetic is done in float64.
type Storage struct {
	Wide   []float64
	Narrow []float32 // if this is not nil, Wide is
}

// Len returns the number of cells.
func (s Storage) Len() int { return len(s.Wide) + len(s.Narrow) }

// Bytes returns the memory that the cells take.
func (s Storage) Bytes() int { return 8*len(s.Wide) + 4*len(s.Narrow) }

// Slice returns the cells in [from, to).
func (s Storage) Slice(from, to int) Storage {
	if s.Narrow != nil {
		return Storage{Narrow: s.Narrow[from:to]}
	}
	return Storage{Wide: s.Wide[from:to]}
}

func (s *Storage) at(offset int) float64 {
	if s.Narrow != nil {
		return float64(s.Narrow[offset])
	}
	return s.Wide[offset]
}

// span returns the cells in [from, to): the storage itself if it is wide, and otherwise a copy in the buffer.
func (s *Storage) span(buffer []float64, from, to int) []float64 {
	if s.Narrow == nil {
		return s.Wide[from:to]
	}
	buffer = buffer[:to-from]
	for i, v := range s.Narrow[from:to] {
		buffer[i] = float64(v)
	}
	return buffer
}
