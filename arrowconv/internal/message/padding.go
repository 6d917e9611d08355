package message

// addMessage adds a row that is not null to the node of a message, and returns its number. The nodes of its fields stay behind.
func (f *field) addMessage() int {
	if f.node.Children != nil {
		return f.node.AddRows(1)
	}
	f.node.AppendNumber(1)
	return f.node.Rows() - 1
}

// padList adds empty lists until the field has that many.
func (f *field) padList(rows int) {
	if missing := rows - f.list.Rows(); missing > 0 {
		f.list.AddRows(missing)
		f.list.AppendZeros(missing)
	}
}

// pad adds rows in which a singular field is absent, until its node has that many.
func (f *field) pad(rows int) {
	if f.node.Rows() < rows {
		f.addAbsent(rows - f.node.Rows())
	}
}

func (f *field) addAbsent(count int) {
	if f.isNullable {
		f.node.ClearRows(f.node.Rows(), count)
	}
	switch {
	case f.action == nameEnum && !f.isNullable:
		for range count {
			f.node.AppendString(f.enum.low[0])
		}
	case f.action == descend && !f.isNullable: // the value of a map
		for range count {
			f.addMessage()
		}
	case f.action == descend && f.node.Children != nil:
		f.node.AddRows(count)
	case f.action == convert:
		f.node.AddRows(count)
		f.leaf.AppendZeros(count)
	default:
		f.node.AddRows(count)
		f.node.AppendZeros(count)
	}
}

// padAll pads a field to that many rows, and then all that lies below it.
func (f *field) padAll(rows int) {
	switch {
	case f.action == skip:
		return
	case f.list != nil:
		f.padList(rows)
	default:
		f.pad(rows)
	}
	if f.inner != nil {
		for i := range f.inner.fields {
			f.inner.fields[i].padAll(f.node.Rows())
		}
	}
}
