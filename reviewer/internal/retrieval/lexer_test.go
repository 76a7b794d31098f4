package retrieval

import (
	"strings"
	"testing"
)

func TestFindDeclaredName(t *testing.T) {
	for line, expected := range map[string]string{
		"func (s *Store) Load(id int) error {":                "Load",
		"    async def fetch_all(self):":                      "fetch_all",
		"  def self.find_by_token(token)":                     "find_by_token",
		"export default async function handler(req) {":        "handler",
		"export const getUser = async (id) => {":              "getUser",
		"    public static List<String> listNames(int max) {": "listNames",
		"    Optional<User> findUser(String id);":             "findUser",
		"pub(crate) struct Config {":                          "Config",
		"pub fn parse<T>(text: &str) -> T {":                  "parse",
		"  render() {":                                        "render",
		"  save: function() {":                                "save",
		"MAX_RETRIES = 3":                                     "MAX_RETRIES",
		`CREATE TABLE IF NOT EXISTS "orders" (`:               "orders",
		"int count_rows(struct table *t) {":                   "count_rows",

		"    const total = sum(prices);": "",
		"    return compute(a, b);":      "",
		"    if (isReady(job)) {":        "",
		"    store.save(order);":         "",
		"    total = compute(a)":         "",
		"    // def old_name():":         "",
		`  describe("cart", () => {`:     "",
	} {
		if got := findDeclaredName(line); got != expected {
			t.Errorf("%q: got %q, expected %q", line, got, expected)
		}
	}
}

func FuzzFindDeclaredName(f *testing.F) {
	f.Add("func (s *Store) Load(id int) error {")
	f.Fuzz(func(t *testing.T, line string) {
		if name := findDeclaredName(line); !strings.Contains(line, name) {
			t.Errorf("%q declares %q", line, name)
		}
	})
}
