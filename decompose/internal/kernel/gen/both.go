package main

// both emits dst += b·a and columns += left·b for vectors, reading each cell of b once. It walks b as dot does.
func both(m machine, p precision) {
	m.begin(p.name("both") + m.target().name)
	beginDot(m)
	for _, height := range []int{4, 1} {
		while(m, left, height, func() { bothStrip(m, p, sums{1, height}) })
	}
	m.ret()
}

const (
	bothRight = dotRows + iota
	bothColumns
)

func bothStrip(m machine, p precision, s sums) {
	weight := s.spare // of each row
	right, columns, cell := weight(s.width), weight(s.width+1), weight(s.width+2)
	m.get(b, "tile_left")
	m.add(b, dotColumn)
	for r := range s.width {
		m.broadcast(weight(r), at(b, 0))
		m.addConst(b, cellBytes)
	}
	m.get(bothRight, "tile_a")
	m.get(bothColumns, "tile_columns")
	alongRows(m, s, func(e extent) {
		m.load(right, at(bothRight, 0), e)
		m.load(columns, at(bothColumns, 0), e)
		for r := range s.width {
			p.load(m, cell, rowOfB(b, r), e)
			if e == whole {
				m.prefetch(rowOfB(ahead, r))
			}
			m.fma(s.at(0, r), cell, right)
			m.fma(columns, cell, weight(r))
		}
		m.store(at(bothColumns, 0), columns, e)
		m.addConst(b, p.vectorBytes(m))
		m.addConst(ahead, p.vectorBytes(m))
		m.addConst(bothRight, m.target().vectorBytes())
		m.addConst(bothColumns, m.target().vectorBytes())
	})
}
