package retrieval

import (
	"path"
	"slices"
	"strings"
)

// languageFamilies groups the extensions of files that refer to each other's names.
var languageFamilies = [][]string{
	{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro", ".es6", ".coffee", ".hbs", ".handlebars"},
	{".py", ".pyi"},
	{".go"},
	{".java", ".kt", ".kts", ".scala", ".groovy"},
	{".rs"},
	{".rb", ".rake", ".erb", ".haml"},
	{".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".m", ".mm"},
	{".cs", ".fs", ".razor"},
	{".php"},
	{".swift"},
	{".dart"},
	{".ex", ".exs"},
	{".lua"},
	{".pl", ".pm"},
	{".sh", ".bash"},
	{".css", ".scss", ".less"},
	{".tf"},
	schemaExtensions,
}

// schemaExtensions are searched together with every family.
var schemaExtensions = []string{".prisma", ".proto", ".graphql", ".gql", ".sql", ".thrift"}

// noFamily is the family of data, prose and unknown languages.
const noFamily = -1

func getFamily(name string) int {
	extension := strings.ToLower(path.Ext(name))
	return slices.IndexFunc(languageFamilies, func(extensions []string) bool { return slices.Contains(extensions, extension) })
}

func isSchema(name string) bool {
	return slices.Contains(schemaExtensions, strings.ToLower(path.Ext(name)))
}

func isThirdParty(name string) bool {
	name = "/" + name
	return strings.Contains(name, "/node_modules/") || strings.Contains(name, "/vendor/") || strings.Contains(name, ".min.")
}
