package chef

//go:wasmimport chef label
func label(name string)
