package specfile

import (
	"math"
	"math/big"
	"slices"

	"go.starlark.net/syntax"
)

func (in *interpreter) evalUnary(e *syntax.UnaryExpr) (any, error) {
	if e.Op != syntax.MINUS && e.Op != syntax.PLUS {
		return nil, unsupported(e.OpPos, "the operator %s is not supported", e.Op)
	}
	if l, ok := e.X.(*syntax.Literal); ok && e.Op == syntax.MINUS && l.Raw == "9223372036854775808" {
		return int64(math.MinInt64), nil
	}
	x, err := in.eval(e.X)
	if err != nil {
		return nil, err
	}
	sign := int64(1)
	if e.Op == syntax.MINUS {
		sign = -1
	}
	return arithmetic(e.OpPos, syntax.STAR, sign, x)
}

func (in *interpreter) evalBinary(e *syntax.BinaryExpr) (any, error) {
	x, err := in.eval(e.X)
	if err != nil {
		return nil, err
	}
	y, err := in.eval(e.Y)
	if err != nil {
		return nil, err
	}
	if _, ok := y.(list); ok && e.Op == syntax.STAR {
		x, y = y, x
	}
	if l, ok := x.(list); ok && !l.isArray {
		if n, ok := y.(int64); ok && e.Op == syntax.STAR {
			return in.repeat(e.OpPos, l, n)
		}
		if more, ok := y.(list); ok && !more.isArray && e.Op == syntax.PLUS {
			return list{items: append(l.items[:len(l.items):len(l.items)], more.items...), weight: l.weight + more.weight}, in.spend(e.OpPos, float64(l.weight))
		}
	}
	return arithmetic(e.OpPos, e.Op, x, y)
}

func (in *interpreter) repeat(at syntax.Position, l list, n int64) (list, error) {
	n = max(n, 0)
	if err := in.spend(at, float64(n)*float64(max(l.weight-1, 1))); err != nil {
		return list{}, err
	}
	return list{items: slices.Repeat(l.items, int(n)), weight: 1 + n*(l.weight-1)}, nil
}

func arithmetic(at syntax.Position, op syntax.Token, x, y any) (any, error) {
	a, aIsInt := x.(int64)
	b, bIsInt := y.(int64)
	if aIsInt && bIsInt && op != syntax.SLASH {
		if result, ok := integerArithmetic(op, big.NewInt(a), big.NewInt(b)); ok && result.IsInt64() {
			return result.Int64(), nil
		}
		return nil, unsupported(at, "%d %s %d is not an int64", a, op, b)
	}
	p, pIsNumber := asFloat(x)
	q, qIsNumber := asFloat(y)
	switch {
	case !pIsNumber || !qIsNumber:
	case op == syntax.PLUS:
		return p + q, nil
	case op == syntax.MINUS:
		return p - q, nil
	case op == syntax.STAR:
		return p * q, nil
	case op == syntax.SLASH && q != 0:
		return p / q, nil
	}
	return nil, unsupported(at, "cannot work out %s %s %s", describe(x), op, describe(y))
}

func integerArithmetic(op syntax.Token, a, b *big.Int) (*big.Int, bool) {
	switch op {
	case syntax.PLUS:
		return a.Add(a, b), true
	case syntax.MINUS:
		return a.Sub(a, b), true
	case syntax.STAR:
		return a.Mul(a, b), true
	case syntax.LTLT:
		if b.Sign() >= 0 && b.Int64() < 64 {
			return a.Lsh(a, uint(b.Int64())), true
		}
	case syntax.SLASHSLASH, syntax.PERCENT:
		if b.Sign() == 0 {
			break
		}
		// Python rounds the quotient down.
		quotient, rest := a.QuoRem(a, b, new(big.Int))
		if rest.Sign()*b.Sign() < 0 {
			quotient, rest = quotient.Sub(quotient, big.NewInt(1)), rest.Add(rest, b)
		}
		if op == syntax.PERCENT {
			return rest, true
		}
		return quotient, true
	default:
	}
	return nil, false
}

func asFloat(value any) (float64, bool) {
	if n, ok := value.(int64); ok {
		return float64(n), true
	}
	x, ok := value.(float64)
	return x, ok
}
