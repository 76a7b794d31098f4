package term

// IsOk returns the condition that a Result or an Option holds a value.
func IsOk(t *Term) *Term {
	switch {
	case t.IsOp("outcome"):
		return t.Args[0]
	case t.IsOp("Ok", "Some", "Err"), t.Name == "None":
		return NewBool(t.IsOp("Ok", "Some"))
	}
	return Apply("ok", t)
}

// Unwrap identifies a Result with its value, so that f().unwrap() == 1 and f() == Ok(1) are one fact.
func Unwrap(t *Term) *Term {
	if t.IsOp("Ok", "Some") {
		return t.Args[0]
	}
	return t
}

// UnwrapError returns the error of a Result.
func UnwrapError(t *Term) *Term {
	if t.IsOp("Err") {
		return t.Args[0]
	}
	return Apply("error", t)
}
