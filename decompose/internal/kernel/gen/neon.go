package main

import (
	"bytes"
	"fmt"
)

// neon writes arm64 assembly as text, since avo knows only x86. R14 is its scratch register.
type neon struct {
	out bytes.Buffer
	labels
}

func newNEON() *neon {
	n := &neon{}
	n.out.WriteString("#include \"textflag.h\"\n")
	return n
}

func (n *neon) text() []byte   { return n.out.Bytes() }
func (n *neon) target() target { return target{"NEON", 2, 32} }

func (n *neon) emit(format string, args ...any) { fmt.Fprintf(&n.out, "\t"+format+"\n", args...) }

// mem returns an operand for a, after adding up what the addressing modes cannot.
func (n *neon) mem(a addr) string {
	if a.scale == 0 {
		return fmt.Sprintf("%d(R%d)", a.offset, a.base)
	}
	n.emit("ADD R%d<<%d, R%d, R14", a.index, a.scale/2, a.base)
	return fmt.Sprintf("%d(R14)", a.offset)
}

func (n *neon) begin(name string) {
	fmt.Fprintf(&n.out, "\nTEXT ·%s(SB), NOSPLIT, $0-8\n", name)
	n.emit("MOVD t+0(FP), R0")
}

func (n *neon) ret()                     { n.emit("RET") }
func (n *neon) get(dst reg, f field)     { n.emit("MOVD %s(R0), R%d", f, dst) }
func (n *neon) set(dst reg, v int)       { n.emit("MOVD $%d, R%d", v, dst) }
func (n *neon) move(dst, src reg)        { n.emit("MOVD R%d, R%d", src, dst) }
func (n *neon) add(dst, src reg)         { n.emit("ADD R%d, R%d", src, dst) }
func (n *neon) halve(dst reg)            { n.emit("LSR $1, R%d", dst) }
func (n *neon) addConst(dst reg, v int)  { n.emit("ADD $%d, R%d", v, dst) }
func (n *neon) load32(dst reg, src addr) { n.emit("MOVWU %s, R%d", n.mem(src), dst) }
func (n *neon) load64(dst reg, src addr) { n.emit("MOVD %s, R%d", n.mem(src), dst) }
func (n *neon) mark(l label)             { fmt.Fprintf(&n.out, "%s:\n", l) }
func (n *neon) jump(l label)             { n.emit("B %s", l) }

func (n *neon) mulField(dst reg, f field) {
	n.emit("MOVD %s(R0), R14", f)
	n.emit("MUL R14, R%d", dst)
}

func (n *neon) jumpIfBelow(r reg, v int, l label) {
	n.emit("CMP $%d, R%d", v, r)
	n.emit("BLT %s", l)
}

func (n *neon) repeat(count reg, l label) {
	n.emit("SUBS $1, R%d", count)
	n.emit("BNE %s", l)
}

// setTail has nothing to do: the tail of a two-lane vector is always one cell.
func (n *neon) setTail(_, _ reg) {}

// prefetch leaves it to the hardware, as it has not been tuned on any.
func (n *neon) prefetch(addr) {}

func (n *neon) zero(v vec)        { n.emit("VEOR V%d.B16, V%[1]d.B16, V%[1]d.B16", v) }
func (n *neon) fma(sum, a, b vec) { n.emit("VFMLA V%d.D2, V%d.D2, V%d.D2", a, b, sum) }

func neonMove(e extent) string {
	if e == tail {
		return "FMOVD"
	}
	return "FMOVQ"
}

func (n *neon) load(dst vec, src addr, e extent)  { n.emit("%s %s, F%d", neonMove(e), n.mem(src), dst) }
func (n *neon) store(dst addr, src vec, e extent) { n.emit("%s F%d, %s", neonMove(e), src, n.mem(dst)) }
func (n *neon) broadcast(dst vec, src addr)       { n.emit("VLD1R %s, [V%d.D2]", n.mem(src), dst) }

func (n *neon) widen(dst vec, src addr, e extent) {
	move := "FMOVD"
	if e == tail {
		move = "FMOVS"
	}
	n.emit("%s %s, F%d", move, n.mem(src), dst)
	n.emit("WORD $%#x // FCVTL V%d.2D, V%[2]d.2S", int(0x0e617800|dst<<5|dst), dst)
}

// Go's assembler has no mnemonic for these two, nor for FCVTL.
func (n *neon) fadd(dst, a, b vec)  { n.word(0x4e60d400, "FADD", dst, a, b) }
func (n *neon) faddp(dst, a, b vec) { n.word(0x6e60d400, "FADDP", dst, a, b) }

func (n *neon) word(opcode vec, name string, dst, a, b vec) {
	n.emit("WORD $%#x // %s V%d.2D, V%d.2D, V%d.2D", int(opcode|b<<16|a<<5|dst), name, dst, a, b)
}

func (n *neon) addFrom(dst vec, src addr, scratch vec) {
	n.load(scratch, src, whole)
	n.fadd(dst, dst, scratch)
}

func (n *neon) storeSums(dst addr, vs []vec, scratch vec, accumulate bool) {
	e := extent(len(vs) == 1)
	for i := 0; i < len(vs); i += 2 {
		n.faddp(vs[i], vs[i], vs[(i+1)%len(vs)])
		cells := at(dst.base, dst.offset+i*cellBytes)
		if accumulate {
			n.load(scratch, cells, e)
			n.fadd(vs[i], vs[i], scratch)
		}
		n.store(cells, vs[i], e)
	}
}
