package syntax

import "strings"

// macroDepth is the depth that one nested macro adds towards MaxDepth. Each level
// is parsed again, so deep nesting would take quadratic time.
const macroDepth = 40

// lowerRustMacro lowers a macro as a call. The grammar leaves its arguments as bare
// tokens, and assertions are macros, so they are parsed a second time.
func lowerRustMacro(c *cst) *Node {
	path := c.findChild("macro").getText()
	name := path[strings.LastIndexByte(path, ':')+1:]
	tokens := c.findChild("token_tree")
	switch name {
	case "vec":
		if n := reparseRust(tokens, "[", stripDelimiters(tokens), "]"); n != nil {
			return n
		}
	case "matches", "assert_matches":
		if groups := splitTokens(tokens); len(groups) > 1 {
			test := reparseRust(tokens, "match ", joinTokens(groups[0])+" { "+joinTokens(groups[1]), " => true, _ => false }")
			if name == "matches" || test == nil {
				return test
			}
			return c.newNode(Assert, "", test)
		}
	}
	return c.newNode(Call, "", append([]*Node{c.newNode(Name, name+"!")}, lowerRustArguments(tokens)...)...)
}

// lowerRustMacroDefinition lowers a macro as a function, which has a body only if the
// macro has a single rule without repetitions.
func lowerRustMacroDefinition(c *cst) *Node {
	rules := c.findChildren("macro_rule")
	params := c.newNode(List, "")
	f := c.newNode(Func, c.findChild("name").getText()+"!", params, nil)
	if len(rules) != 1 || strings.Contains(c.text, "$(") {
		return f
	}
	for _, binding := range rules[0].findChild("left").findChildren("token_binding_pattern") {
		params.Children = append(params.Children, binding.lowerFields(Param, "", "name"))
	}
	tokens := rules[0].findChild("right")
	if body := reparseRust(tokens, "{", stripDelimiters(tokens), "}"); body != nil {
		f.Children[1] = c.newNode(Return, "", body)
	}
	return f
}

func lowerRustArguments(tokens *cst) []*Node {
	if tokens == nil {
		return nil
	}
	if call := reparseRust(tokens, "f(", stripDelimiters(tokens), ")"); call.HasKind(Call) {
		for i, argument := range call.Children {
			if argument.HasKind(Assign) && argument.Child(0).HasKind(Name) { // a named argument, as in epsilon = 0.1
				call.Children[i] = argument.deriveNode(Pair, "", argument.deriveNode(String, argument.Child(0).Text), argument.Child(1))
			}
		}
		return call.Children[1:]
	}
	if block := reparseRust(tokens, "{", stripDelimiters(tokens), "}"); block != nil {
		return []*Node{block}
	}
	return []*Node{lowerRustTokens(tokens)}
}

// lowerRustTokens keeps the names and literals of tokens that do not parse as Rust.
func lowerRustTokens(c *cst) *Node {
	if !c.hasKind("token_tree") {
		return c.lower()
	}
	n := c.newNode(Other, "tokens")
	for _, part := range c.getNamedChildren() {
		n.Children = append(n.Children, lowerRustTokens(part))
	}
	return n
}

// reparseRust parses opening+code+closing as one expression,
// and returns nil on a syntax error.
func reparseRust(origin *cst, opening, code, closing string) *Node {
	if origin == nil {
		return nil
	}
	file := origin.state.getFileState()
	r := &parseState{
		grammar: file.grammar, parent: file, line: origin.line,
		code: "const _: T = " + opening + code + "\n" + closing + ";",
	}
	root, err := file.grammar.parseConcreteTree(r, origin.depth+macroDepth)
	if err != nil {
		file.err = err
		return nil
	}
	if r.hasSyntaxError {
		return nil
	}
	return root.getNamedChild(0).findChild("value").lower()
}

func stripDelimiters(tokens *cst) string {
	if text := tokens.getText(); len(text) >= 2 {
		return text[1 : len(text)-1]
	}
	return ""
}

// splitTokens splits the contents of a token tree at its top-level commas.
func splitTokens(tokens *cst) [][]*cst {
	if tokens == nil || len(tokens.children) < 2 {
		return nil
	}
	groups := [][]*cst{nil}
	for _, token := range tokens.children[1 : len(tokens.children)-1] {
		if token.text == "," {
			groups = append(groups, nil)
		} else {
			groups[len(groups)-1] = append(groups[len(groups)-1], token)
		}
	}
	return groups
}

func joinTokens(tokens []*cst) string {
	tokenTexts := make([]string, len(tokens))
	for i, token := range tokens {
		tokenTexts[i] = token.text
	}
	return strings.Join(tokenTexts, " ")
}
