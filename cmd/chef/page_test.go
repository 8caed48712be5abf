package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/store"
)

// pageSubject has a path for each number below 2^15, and puts markup and control characters everywhere.
const pageSubject = `local chef = require "chef"

chef.test("</script><img src=x>", chef.integer{min = 0, max = 32767}, chef.string{max_size = 40}, function(n, text)
  if text ~= "" then
    error("<!--<script>\27[31m\0\255 é " .. text, 0) -- </script><img src=x>
  end
  local ones = 0
  for bit = 0, 14 do
    if n >> bit & 1 == 1 then
      ones = ones + 1
    end
  end
  if ones > 15 then
    return "unreached"
  end
end)
`

func TestPage_WorksInBrowser(t *testing.T) {
	browser := findBrowser(t)
	dir := filepath.Join(t.TempDir(), "<b>my café")
	requireNoError(t, os.MkdirAll(filepath.Join(dir, ".hg"), 0o777))
	requireNoError(t, os.WriteFile(filepath.Join(dir, "<img>_test.lua"), []byte("\ufeff"+strings.ReplaceAll(pageSubject, "\n", "\r\n")), 0o666))
	header := store.Header{File: "<img>_test.lua", Test: "</script><img src=x>", Engine: "lua5.4"}
	requireNoError(t, store.Store{Dir: filepath.Join(dir, ".chef")}.Update(header, func(r *store.Record) {
		for n := range 1 << 15 {
			r.Entries = append(r.Entries, store.Entry{Args: []string{fmt.Sprint(n), `""`}})
		}
		r.Entries = append(r.Entries, store.Entry{Args: []string{"0", `"</script><img src=x>"`}})
	}))
	visitPage(t, browser, dir, "visitViews")
}

// pagePackage has two bugs with one cause, two others, and a line that does not run.
const pagePackage = `local M = {}
function M.parse(n)
  if n == 1 then error("one") end
  if n == 2 then return n.first end
  if n == 3 then return n.second end
  if n == 4 then return n .. {} end
  if n > 9 then
    return 9
  end
end
return M
`

func TestPage_ShowsTriageOfInstalledPackage(t *testing.T) {
	browser, dir := findBrowser(t), t.TempDir()
	for name, content := range map[string]string{
		"chef.toml": `path = ["lua_modules"]`, "lua_modules/pkg.lua": pagePackage,
		"pkg_test.lua": "local chef, pkg = require 'chef', require 'pkg'\nchef.test('parse', chef.integer{min = 0, max = 4}, function(n) pkg.parse(n) end)",
	} {
		requireNoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		requireNoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	header := store.Header{File: "pkg_test.lua", Test: "parse", Engine: "lua5.4"}
	requireNoError(t, store.Store{Dir: filepath.Join(dir, ".chef")}.Update(header, func(r *store.Record) {
		for n := range 5 {
			r.Entries = append(r.Entries, store.Entry{Args: []string{fmt.Sprint(n)}})
		}
	}))
	runChef(t, dir, "accept", "--case", store.GetCaseID(result.Case{Args: []string{"4"}}), "--reason", "<img src=x>")
	visitPage(t, browser, dir, "visitTriage")
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runChef(t *testing.T, dir string, args ...string) {
	t.Helper()
	_, err := command.Output(t.Context(), dir, nil, "chef", args...)
	requireNoError(t, err)
}

func findBrowser(t *testing.T) string {
	t.Helper()
	browser, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil && os.Getenv("CHROMIUM") == "" {
		t.Skip("chromium is not on PATH, and CHROMIUM names no other")
	}
	requireNoError(t, err)
	return browser
}

// visitPage writes the page of the project in dir, and lets the function visit of testdata/page_test.js use it in the browser.
func visitPage(t *testing.T, browser, dir, visit string) {
	t.Helper()
	runChef(t, dir, "report", "--html", "page.html")

	path := filepath.Join(dir, "page.html")
	page, err := os.ReadFile(path)
	requireNoError(t, err)
	script, err := os.ReadFile("testdata/page_test.js")
	requireNoError(t, err)
	requireNoError(t, os.WriteFile(path, fmt.Appendf(page, `<script type="module">%s await run(%s);</script>`, script, visit), 0o666))
	flags := []string{
		"--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--virtual-time-budget=60000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // It does not start as root otherwise.
	}
	document, err := command.Output(t.Context(), "", nil, browser, append(flags, (&url.URL{Scheme: "file", Path: path}).String())...)
	requireNoError(t, err)
	match := regexp.MustCompile(`<output>(.*)</output>`).FindStringSubmatch(document)
	if match == nil {
		t.Fatal("the visit did not end")
	}
	var problems []string
	requireNoError(t, json.Unmarshal([]byte(html.UnescapeString(match[1])), &problems))
	for _, problem := range problems {
		t.Error(problem)
	}
}
