package py

// An addition to the language: classes that derive from an exception. The built-in exceptions stay as they are.

var exceptionMetaclass = NewTypeX("type", "", deriveException, nil)

// ExceptionMetaclass returns what creates a class of these bases if one is an exception, and else nil.
func ExceptionMetaclass(bases Tuple) *Type {
	for _, base := range bases {
		if ExceptionClassCheck(base) {
			return exceptionMetaclass
		}
	}
	return nil
}

// deriveException takes a name, the bases and the namespace.
func deriveException(_ *Type, args Tuple, _ StringDict) (Object, error) {
	bases := args[1].(Tuple).Copy()
	base, err := best_base(bases)
	if err != nil {
		return nil, err
	}
	name := string(args[0].(String))
	class := &Type{
		ObjectType: TypeType, Name: name, Qualname: name, Base: base, Bases: bases, Dict: args[2].(StringDict),
		New: newDerivedException, Init: initDerivedException,
		Flags: TPFLAGS_DEFAULT | TPFLAGS_HEAPTYPE | TPFLAGS_BASETYPE | TPFLAGS_BASE_EXC_SUBCLASS,
	}
	return class, class.Ready()
}

func newDerivedException(class *Type, args Tuple, _ StringDict) (Object, error) {
	noteAddition("a class that derives from an exception")
	return exceptionNew(class, args), nil
}

func initDerivedException(self Object, args Tuple, kwargs StringDict) (err error) {
	if method := self.Type().Lookup("__init__"); method != nil {
		_, err = Call(method, append(Tuple{self}, args...), kwargs)
	} else if len(kwargs) > 0 {
		err = ExceptionNewf(TypeError, "%s() takes no keyword arguments", self.Type().Name)
	}
	return err
}

func (e *Exception) isDerived() bool { return e.Base.Flags&TPFLAGS_HEAPTYPE != 0 }

// GetDict returns the attributes of a derived exception.
func (e *Exception) GetDict() StringDict {
	if e.isDerived() {
		return e.Dict
	}
	return nil
}

func (e *Exception) M__setattr__(name string, value Object) (Object, error) {
	if !e.isDerived() {
		return nil, ExceptionNewf(AttributeError, "'%s' object has no attribute '%s'", e.Base.Name, name)
	}
	e.Dict.store(name, value)
	return None, nil
}

// Text is CPython's str. That of a built-in exception panics here if it has no argument.
func (e *Exception) Text() (Object, error) {
	if method := e.Base.Lookup("__str__"); method != nil {
		return Call(method, Tuple{e}, nil)
	}
	args, _ := e.Args.(Tuple)
	switch len(args) {
	case 0:
		return String(""), nil
	case 1:
		return Str(args[0])
	}
	return Repr(e.Args)
}

func (e *Exception) derivedRepr() (Object, error) {
	if method := e.Base.Lookup("__repr__"); method != nil {
		return Call(method, Tuple{e}, nil)
	}
	args, err := ReprAsString(e.Args)
	return String(e.Base.Name + args), err
}
