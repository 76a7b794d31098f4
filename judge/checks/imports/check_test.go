package imports_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/imports"
)

func TestNotesOnlyUnresolvedImports(t *testing.T) {
	for name, test := range map[string]struct {
		repository             testutil.Files
		path, source, expected string
	}{
		"JavaScript": {
			testutil.Files{
				"package.json":  `{"dependencies": {"@s/a": "1", "@types/b": "1"}}`,
				"tsconfig.json": `{"compilerOptions": {"paths": {"@lib/*": ["x/*"]}}}`, ".gitignore": "schema.ts\n", "src/cart.ts": "export {}\n",
			}, "src/main.ts",
			"import a from '@s/a/sub'\nimport type b from 'b'\nimport 'node:test'\nimport fs from 'fs/promises'\nimport c from './cart.js'\n" +
				"import l from '@lib/l'\nimport s from './schema'\nimport {\n  g,\n} from 'ghost'\nconst m = require('./missing')\nconst t = `\nimport x from 'text'\n`\n",
			"./missing ghost",
		},
		"Python": {
			testutil.Files{"requirements.txt": "PyYAML\npython-dateutil\nPillow\n", "src/app/__init__.py": "\n", "src/app/cart.py": "\n"}, "src/app/main.py",
			"import os, yaml, ghost as g\nfrom dateutil import tz\nfrom PIL import Image\nfrom app.cart import x\nfrom app.absent import y\n" +
				"from .cart import x\nfrom .missing import z\ntry:\n    import optional\nexcept ImportError:\n    pass\n'''\nimport text\n'''\n",
			".missing app.absent ghost",
		},
		"Python without a manifest": {nil, "main.py", "import requests\n", ""},
		"Go": {
			testutil.Files{"go.mod": "module example.com/app\nrequire example.com/a v1.0.0\n", "cart/total.go": "package cart\n"}, "main.go",
			"package main\nimport (\n\t\"net/http\"\n\t\"example.com/a/sub\"\n\t\"example.com/app/cart\"\n\t\"example.com/app/missing\"\n\tg \"example.com/ghost\"\n)\nvar s = \"\" +\n\t\"example.com/text\"\n",
			"example.com/app/missing example.com/ghost",
		},
		"Rust": {
			testutil.Files{"Cargo.toml": "[package]\nname = \"my-app\"\n[dependencies]\nserde-json = \"1\"\n"}, "src/main.rs",
			"use std::io;\nuse io::Read;\nuse serde_json::Value;\nuse my_app::x;\nmod inner {}\nuse inner::y;\nuse ghost::z;\n", "ghost",
		},
		"Ruby": {testutil.Files{"lib/cart.rb": "\n"}, "lib/main.rb", "require_relative 'cart'\nrequire_relative 'missing'\n", "missing"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := checktest.Run(t, imports.Check, changetest.FromFiles(t, test.repository, testutil.Files{test.path: test.source}))
			var modules []string
			for _, finding := range result.Findings {
				modules = append(modules, finding.Anchor)
			}
			slices.Sort(modules)
			if actual := strings.Join(modules, " "); actual != test.expected {
				t.Errorf("got %q, expected %q", actual, test.expected)
			}
		})
	}
}
