package main

import (
	"bytes"
	"log"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	r "github.com/mmcloughlin/avo/reg"
)

// x86 holds the integer steps, which AVX2 and AVX-512 share.
type x86 struct {
	*build.Context
	labels
}

func newX86File() *x86 { return &x86{Context: build.NewContext()} }

func (x *x86) text() []byte {
	file, err := x.Result()
	if err == nil {
		err = pass.Compile.Execute(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	text, err := printer.NewGoAsm(printer.Config{}).Print(file)
	if err != nil {
		log.Fatal(err)
	}
	_, body, _ := bytes.Cut(text, []byte("\n\n")) // write adds its own header
	return body
}

var x86Registers = []r.GPPhysical{
	r.RDI, r.RAX, r.RBX, r.RCX, r.RDX, r.RSI, r.R8, r.R9, r.R10, r.R11, r.R12, r.R13, r.R14, r.R15,
}

func gp(i reg) r.GPPhysical { return x86Registers[i] }

func mem(a addr) op.Mem {
	m := op.Mem{Base: gp(a.base), Disp: a.offset}
	if a.scale != 0 {
		m.Index, m.Scale = gp(a.index), uint8(a.scale)
	}
	return m
}

func fieldMem(f field) op.Mem { return op.Mem{Base: gp(0), Symbol: op.Symbol{Name: string(f)}} }

func xmm(v vec) r.Register { return r.Vector.Lookup(r.Index(v), r.S128) }
func ymm(v vec) r.Register { return r.Vector.Lookup(r.Index(v), r.S256) }
func zmm(v vec) r.Register { return r.Vector.Lookup(r.Index(v), r.S512) }

func (x *x86) begin(name string) {
	x.Function(name)
	x.Attributes(attr.NOSPLIT)
	x.SignatureExpr("func(t *byte)")
	x.Load(x.Param("t"), gp(0))
}

func (x *x86) ret() {
	x.VZEROUPPER()
	x.RET()
}

func (x *x86) get(dst reg, f field)      { x.MOVQ(fieldMem(f), gp(dst)) }
func (x *x86) set(dst reg, n int)        { x.MOVQ(op.I32(n), gp(dst)) }
func (x *x86) move(dst, src reg)         { x.MOVQ(gp(src), gp(dst)) }
func (x *x86) add(dst, src reg)          { x.ADDQ(gp(src), gp(dst)) }
func (x *x86) halve(dst reg)             { x.SHRQ(op.U8(1), gp(dst)) }
func (x *x86) addConst(dst reg, n int)   { x.ADDQ(op.I32(n), gp(dst)) }
func (x *x86) mulField(dst reg, f field) { x.IMULQ(fieldMem(f), gp(dst)) }
func (x *x86) load32(dst reg, src addr)  { x.MOVL(mem(src), gp(dst).As32()) }
func (x *x86) load64(dst reg, src addr)  { x.MOVQ(mem(src), gp(dst)) }
func (x *x86) mark(l label)              { x.Label(string(l)) }
func (x *x86) jump(l label)              { x.JMP(op.LabelRef(l)) }
func (x *x86) prefetch(a addr)           { x.PREFETCHT1(mem(a)) }

func (x *x86) jumpIfBelow(i reg, n int, l label) {
	x.CMPQ(gp(i), op.I32(n))
	x.JL(op.LabelRef(l))
}

func (x *x86) repeat(count reg, l label) {
	x.DECQ(gp(count))
	x.JNZ(op.LabelRef(l))
}

// storeLow writes the lowest lane of v, or the lowest four.
func (x *x86) storeLow(dst addr, v vec, lanes int, accumulate bool) {
	add, store, src := x.VADDPD, x.VMOVUPD, ymm(v)
	if lanes == 1 {
		add, store, src = x.VADDSD, x.VMOVSD, xmm(v)
	}
	if accumulate {
		add(mem(dst), src, src)
	}
	store(src, mem(dst))
}

type avx512 struct{ *x86 }

func (avx512) target() target { return target{"AVX512", 8, 32} }

func (x avx512) setTail(lanes, scratch reg) {
	x.set(scratch, -1)
	x.BZHIQ(gp(lanes), gp(scratch), gp(scratch))
	x.KMOVW(gp(scratch).As32(), r.K1)
}

func (x avx512) zero(v vec)                       { x.VPXORQ(zmm(v), zmm(v), zmm(v)) }
func (x avx512) broadcast(dst vec, src addr)      { x.VBROADCASTSD(mem(src), zmm(dst)) }
func (x avx512) addFrom(dst vec, src addr, _ vec) { x.VADDPD(mem(src), zmm(dst), zmm(dst)) }
func (x avx512) fma(sum, a, b vec)                { x.VFMADD231PD(zmm(a), zmm(b), zmm(sum)) }

func (x avx512) load(dst vec, src addr, e extent) {
	if e == tail {
		x.VMOVUPD_Z(mem(src), r.K1, zmm(dst))
	} else {
		x.VMOVUPD(mem(src), zmm(dst))
	}
}

func (x avx512) widen(dst vec, src addr, e extent) {
	if e == tail {
		x.VMOVUPS_Z(mem(src), r.K1, ymm(dst))
		x.VCVTPS2PD(ymm(dst), zmm(dst))
	} else {
		x.VCVTPS2PD(mem(src), zmm(dst))
	}
}

func (x avx512) store(dst addr, src vec, e extent) {
	if e == tail {
		x.VMOVUPD(zmm(src), r.K1, mem(dst))
	} else {
		x.VMOVUPD(zmm(src), mem(dst))
	}
}

func (x avx512) storeSums(dst addr, vs []vec, scratch vec, accumulate bool) {
	t := zmm(scratch)
	foldLanes := func(a, b r.Register) {
		x.VUNPCKHPD(b, a, t)
		x.VUNPCKLPD(b, a, a)
		x.VADDPD(t, a, a)
	}
	foldPairs := func(a, b r.Register) {
		x.VSHUFF64X2(op.U8(0b11_01_11_01), b, a, t)
		x.VSHUFF64X2(op.U8(0b10_00_10_00), b, a, a)
		x.VADDPD(t, a, a)
	}
	v := func(i int) r.Register { return zmm(vs[i%len(vs)]) }
	for i := 0; i < len(vs); i += 2 {
		foldLanes(v(i), v(i+1))
	}
	foldPairs(v(0), v(2))
	foldPairs(v(0), v(0))
	x.storeLow(dst, vs[0], len(vs), accumulate)
}

type avx2 struct{ *x86 }

const avx2Mask vec = 15

func (avx2) target() target { return target{"AVX2", 4, 16} }

// setTail widens the low bytes of (1 << 8·lanes) − 1 to a lane each.
func (x avx2) setTail(lanes, scratch reg) {
	x.SHLQ(op.U8(3), gp(lanes))
	x.set(scratch, -1)
	x.BZHIQ(gp(lanes), gp(scratch), gp(scratch))
	x.SHRQ(op.U8(3), gp(lanes))
	x.VMOVQ(gp(scratch), xmm(avx2Mask))
	x.VPMOVSXBQ(xmm(avx2Mask), ymm(avx2Mask))
}

func (x avx2) zero(v vec)                       { x.VXORPD(ymm(v), ymm(v), ymm(v)) }
func (x avx2) broadcast(dst vec, src addr)      { x.VBROADCASTSD(mem(src), ymm(dst)) }
func (x avx2) addFrom(dst vec, src addr, _ vec) { x.VADDPD(mem(src), ymm(dst), ymm(dst)) }
func (x avx2) fma(sum, a, b vec)                { x.VFMADD231PD(ymm(a), ymm(b), ymm(sum)) }

func (x avx2) load(dst vec, src addr, e extent) {
	if e == tail {
		x.VMASKMOVPD(mem(src), ymm(avx2Mask), ymm(dst))
	} else {
		x.VMOVUPD(mem(src), ymm(dst))
	}
}

// widen narrows the tail's mask by converting it: a lane of ones is a negative NaN in either precision.
func (x avx2) widen(dst vec, src addr, e extent) {
	if e == tail {
		x.VCVTPD2PSY(ymm(avx2Mask), xmm(dst))
		x.VMASKMOVPS(mem(src), xmm(dst), xmm(dst))
		x.VCVTPS2PD(xmm(dst), ymm(dst))
	} else {
		x.VCVTPS2PD(mem(src), ymm(dst))
	}
}

func (x avx2) store(dst addr, src vec, e extent) {
	if e == tail {
		x.VMASKMOVPD(ymm(src), ymm(avx2Mask), mem(dst))
	} else {
		x.VMOVUPD(ymm(src), mem(dst))
	}
}

func (x avx2) storeSums(dst addr, vs []vec, scratch vec, accumulate bool) {
	v := func(i int) r.Register { return ymm(vs[i%len(vs)]) }
	for i := 0; i < len(vs); i += 2 {
		x.VHADDPD(v(i+1), v(i), v(i))
	}
	x.VPERM2F128(op.U8(0x31), v(2), v(0), ymm(scratch))
	x.VPERM2F128(op.U8(0x20), v(2), v(0), v(0))
	x.VADDPD(ymm(scratch), v(0), v(0))
	x.storeLow(dst, vs[0], len(vs), accumulate)
}
