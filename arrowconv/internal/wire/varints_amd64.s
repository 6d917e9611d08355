#include "textflag.h"

// Each is one lane, for every lane of a vector.
DATA lanes<>+0(SB)/4, $0x7f7f7f7f // the seven bits of each byte
DATA lanes<>+4(SB)/4, $0x80018001 // 1 and 1<<7, which join bytes into pairs
DATA lanes<>+8(SB)/4, $0x40000001 // 1 and 1<<14, which join the pairs
GLOBL lanes<>(SB), RODATA|NOPTR, $12

// func decodeWindows(out []int64, packed []byte, shuffles *[windowKeys][32]byte, carries *[windowKeys]byte) int
TEXT ·decodeWindows(SB), NOSPLIT, $0-72
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R12
	MOVQ packed_base+24(FP), SI
	MOVQ packed_len+32(FP), CX   // the bytes that are left
	MOVQ shuffles+48(FP), R10
	MOVQ carries+56(FP), R11
	VPBROADCASTD lanes<>+0(SB), Y3
	VPBROADCASTD lanes<>+4(SB), Y4
	VPBROADCASTD lanes<>+8(SB), Y5
	SUBQ $8, R12                 // the greatest count that leaves room for a window
	XORQ BX, BX                  // the count
	XORQ R8, R8                  // the carry

window:
	CMPQ BX, R12
	JGT  fail

	// AX gets a bit for each byte that ends a varint. Those past the end do too, but are not counted in R9.
	MOVQ      $8, DX
	CMPQ      CX, DX
	CMOVQLT   CX, DX
	VMOVQ     (SI), X0
	VPMOVMSKB X0, AX
	BZHIL     DX, AX, AX
	XORL      $0xff, AX
	BZHIL     DX, AX, R9
	POPCNTL   R9, R9

	MOVQ SI, DX
	SUBQ R8, DX
	VBROADCASTI128 (DX), Y0
	SHLQ $8, R8
	LEAQ (R8)(AX*1), DX          // the key
	CMPB (R11)(DX*1), $0xff
	JEQ  fail
	MOVBQZX (R11)(AX*1), R8      // looked up without this window's carry, so that it need not wait for that

	SHLQ         $5, DX
	VPSHUFB      (R10)(DX*1), Y0, Y0
	VPAND        Y3, Y0, Y0
	VPMADDUBSW   Y0, Y4, Y0
	VPMADDWD     Y5, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPMOVZXDQ    X0, Y0
	VPMOVZXDQ    X1, Y1
	VMOVDQU      Y0, (DI)(BX*8)
	VMOVDQU      Y1, 32(DI)(BX*8)

	ADDQ R9, BX
	ADDQ $8, SI
	SUBQ $8, CX
	JGT  window

done:
	VZEROUPPER
	MOVQ BX, ret+64(FP)
	RET

fail:
	MOVQ $-1, BX
	JMP  done
