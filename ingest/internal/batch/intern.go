package batch

import "encoding/binary"

// Interner finds the code of a label from its bytes in the file.
type Interner struct {
	*Labels
	clean     func(string) string
	known     map[string]int32
	raw       []string // by code
	recent    []memo   // in front of known, which costs five times as much
	forgotten int      // labels that were known, but not recent
}

// memo is a label by its first and last eight bytes, which are all of a short one.
type memo struct {
	first, last uint64
	code        int32
	length      int32 // plus one, so that an unused memo matches nothing
}

// NewInterner fills a dictionary. clean turns the bytes of a new label into its text.
func NewInterner(c *Labels, clean func(string) string) *Interner {
	return &Interner{Labels: c, clean: clean, known: map[string]int32{}, recent: make([]memo, 16)}
}

// Code returns the code of a label, and defines it if it is new.
func (n *Interner) Code(text []byte) int32 {
	var first, last uint64
	switch length := len(text); {
	case length >= 8:
		first = binary.LittleEndian.Uint64(text)
		last = binary.LittleEndian.Uint64(text[length-8:])
	case cap(text) >= 8:
		first = binary.LittleEndian.Uint64(text[:8]) & (1<<(8*length&63) - 1)
	case length >= 4:
		first = uint64(binary.LittleEndian.Uint32(text)) | uint64(binary.LittleEndian.Uint32(text[length-4:]))<<(8*(length-4)&63)
	default:
		for i, c := range text {
			first |= uint64(c) << (8 * i & 63)
		}
	}
	const odd = 0x9e3779b97f4a7c15
	hash := (first*odd>>32 ^ first ^ last>>32 ^ last<<7) * odd
	m := &n.recent[int(hash>>48)&(len(n.recent)-1)]
	if m.first != first || m.last != last || int(m.length) != len(text)+1 || len(text) > 16 && n.raw[m.code] != string(text) {
		*m = memo{first, last, n.lookUp(text), int32(len(text) + 1)}
	}
	return m.code
}

func (n *Interner) lookUp(text []byte) int32 {
	const spare, most = 32, 1 << 15
	code, ok := n.known[string(text)]
	if !ok {
		raw := string(text)
		code = n.Define(n.clean(raw))
		n.known[raw], n.raw = code, append(n.raw, raw)
		return code
	}
	// The memos grow only as labels push each other out, for a wide table has thousands of interners.
	n.forgotten++
	if n.forgotten > len(n.recent)/8 && len(n.recent) < min(spare*len(n.raw), most) {
		n.recent, n.forgotten = make([]memo, 2*len(n.recent)), 0
	}
	return code
}
