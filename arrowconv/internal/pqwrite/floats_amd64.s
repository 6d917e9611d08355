#include "textflag.h"

// ORDER loads eight floats, and applies floatOrder.
#define ORDER(from, to) \
	VMOVDQU from, to     \
	VPSRAD  $31, to, Y2  \
	VPSRLD  $1, Y2, Y2   \
	VPXOR   Y2, to, to

// func floatsWithinAVX2(data []byte, least, most int32) int
TEXT ·floatsWithinAVX2(SB), NOSPLIT, $0-40
	MOVQ data_base+0(FP), SI
	MOVQ data_len+8(FP), CX
	MOVL least+24(FP), AX
	MOVL most+28(FP), DX
	VMOVD AX, X4
	VMOVD DX, X5
	VPBROADCASTD X4, Y4
	VPBROADCASTD X5, Y5
	ANDQ $-64, CX
	XORQ AX, AX

next:
	CMPQ AX, CX
	JEQ  done
	ORDER((SI)(AX*1), Y0)
	ORDER(32(SI)(AX*1), Y1)
	VPMINSD  Y0, Y1, Y2
	VPMAXSD  Y0, Y1, Y3
	VPCMPGTD Y2, Y4, Y2 // least > a float
	VPCMPGTD Y5, Y3, Y3 // a float > most
	VPOR     Y2, Y3, Y2
	VPTEST   Y2, Y2
	JNE      done
	ADDQ     $64, AX
	JMP      next

done:
	VZEROUPPER
	MOVQ AX, ret+32(FP)
	RET
