//go:build !wasip1

package chef

func label(string) {}
