#include "go_asm.h"
#include "textflag.h"

// func scanPredictedAVX2(t *Table, buf []byte, pos, end, row int, last *pattern) (stop int, lastFound *pattern)
TEXT ·scanPredictedAVX2(SB), NOSPLIT, $0-80
	MOVQ    t+0(FP), R8
	MOVQ    buf_base+8(FP), SI
	MOVQ    buf_len+16(FP), R9
	MOVQ    pos+32(FP), AX
	MOVQ    end+40(FP), R10
	MOVQ    row+48(FP), DI
	MOVQ    last+56(FP), BX
	SUBQ    $(const_predictedWindow-1), R9
	CMPQ    R10, R9
	CMOVQLT R10, R9             // no entry is looked at from here on
	SHLQ    $3, DI
	ADDQ    Table_cells(R8), DI // the row's cell in the first column
	MOVQ    Table_found(R8), R13

entry:
	MOVQ    pattern_next(BX), CX
	TESTQ   CX, CX
	JEQ     done
	CMPQ    AX, R9
	JGE     done
	VMOVDQU (SI)(AX*1), Y0
	VPXOR   pattern_words(CX), Y0, Y1
	VPTEST  pattern_mask(CX), Y1
	JNE     absent

matched:
	MOVBLZX 1(SI)(AX*1), DX   // the entry's length
	MOVL    pattern_keyLen(CX), R11
	LEAQ    (AX)(R11*1), R12
	MOVBLZX 5(SI)(R12*1), R12 // the value's length
	LEAL    4(R11)(R12*1), R11
	CMPL    R11, DX
	JNE     done
	LEAQ    2(AX), R11
	ADDQ    R11, DX           // the next entry
	CMPQ    DX, R10
	JGT     done

	MOVQ  DX, AX
	MOVQ  CX, BX
	SUBL  R12, DX // the value's start
	MOVL  pattern_index(CX), R11
	MOVB  $1, (R13)(R11*1)
	IMULQ Table_rows(R8), R11
	MOVL  DX, Cell_Start(DI)(R11*8)
	MOVL  R12, Cell_Len(DI)(R11*8)
	INCQ  Table_Hits(R8)
	JMP   entry

absent:
	// The record may lack one key.
	MOVQ   pattern_next(CX), CX
	TESTQ  CX, CX
	JEQ    done
	VPXOR  pattern_words(CX), Y0, Y1
	VPTEST pattern_mask(CX), Y1
	JEQ    matched

done:
	VZEROUPPER
	MOVQ AX, stop+64(FP)
	MOVQ BX, lastFound+72(FP)
	RET
