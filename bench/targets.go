package main

import (
	_ "embed"
	"encoding/json"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	packages "github.com/chef-symex/chef/packages-under-test"
)

const testDir = "packages-under-test"

// target is one test to explore.
type target struct {
	name, file, test, engine string
	// pin names the package under test whose import roots it needs, if any.
	pin string
	// roots, if set, replaces those import roots.
	roots []string
	// own lists the files, and the directories with a final slash, whose lines count. Each starts at an import root.
	own []string
	// sampleDir, if set, holds the valid inputs that a search starts from.
	sampleDir string
	// A surveyed or large target runs only if -only or the section asks for it.
	heldOut, surveyed, large bool
}

// targets lists those of the baseline, then those that Chef is tuned on besides, then those that nobody profiles,
// then the large ones, then those of the survey.
var targets = []target{
	newPinnedTarget("simplejson", "test_loads", "simplejson/"),
	newPinnedTarget("html.parser", "test_feed", "html/", "_markupbase.py"),
	newPinnedTarget("configparser", "test_read", "configparser.py"),
	newPinnedTarget("argparse", "test_parse", "argparse.py"),
	newPinnedTarget("xlrd", "test_open", "xlrd/"),
	newPinnedTarget("tomllib", "test_loads", "tomllib/"),
	newPinnedTarget("dkjson", "decode", "dkjson.lua"),
	newPinnedTarget("lua-markdown", "convert", "markdown.lua"),

	newPinnedTarget("unicodecsv", "test_read", "unicodecsv/"),
	newPinnedTarget("yaml", "test_safe_load", "yaml/"),
	newPinnedTarget("sqlparse", "test_format", "sqlparse/"),
	newPinnedTarget("ipaddress", "test_network", "ipaddress.py"),
	newPinnedTarget("jmespath", "test_search", "jmespath/"),
	newPinnedTarget("mistune", "test_html", "mistune/"),
	newPinnedTarget("inifile", "parse", "inifile.lua"),
	newPinnedTarget("lua-argparse", "pparse", "argparse.lua"),
	newPinnedTarget("lua-uri", "parse", "uri.lua", "uri/"),

	markHeldOut(newPinnedTarget("dateutil", "test_parse", "dateutil/")),
	markHeldOut(newPinnedTarget("lua-messagepack", "unpack", "MessagePack.lua")),

	newLargeTarget("pycparser", "pycparser_test.py", "test_generate", "pycparser/"),
	newLargeTarget("dnspython", "dnspython_test.py", "test_read", "dns/"),
	newLargeTarget("icalendar", "icalendar_test.py", "test_round_trip", "icalendar/"),
	newLargeTarget("png", "png_test.py", "test_decode", "png.py"),
	newLargeTarget("mutagen", "mutagen_test.py", "test_read", "mutagen/"),
	newLargeTarget("tomlkit", "tomlkit_test.py", "test_round_trip", "tomlkit/"),
	newLargeTarget("luacheck", "luacheck_test.lua", "check", "luacheck/"),
	// The package needs string.unpack.
	setEngine("lua5.4", newLargeTarget("lua-mmdb", "mmdb_test.lua", "search", "mmdb/")),

	markHeldOut(newLargeTarget("jinja2", "jinja2_test.py", "test_compile", "jinja2/")),
	markHeldOut(newLargeTarget("elftools", "elftools_test.py", "test_list", "elftools/")),
	markHeldOut(newLargeTarget("penlight", "penlight_test.lua", "round_trip", "pl/")),
	markHeldOut(newLargeTarget("lua-messagepack", "messagepack_test.lua", "round_trip", "MessagePack.lua")),

	markSurveyed(newPinnedTarget("bs4", "test_parse", "bs4/")),
	markSurveyed(newPinnedTarget("chardet", "test_detect", "chardet/")),
	markSurveyed(newPinnedTarget("docutils", "test_parse", "docutils/")),
	markSurveyed(newPinnedTarget("dotenv", "test_parse", "dotenv/")),
	markSurveyed(newPinnedTarget("h11", "test_receive", "h11/")),
	markSurveyed(newPinnedTarget("html5lib", "test_parse", "html5lib/")),
	markSurveyed(newPinnedTarget("idna", "test_encode", "idna/")),
	markSurveyed(newPinnedTarget("isodate", "test_parse", "isodate/")),
	markSurveyed(newPinnedTarget("jinja2", "test_parse", "jinja2/")),
	markSurveyed(newPinnedTarget("jwt", "test_parse", "jwt/")),
	markSurveyed(newPinnedTarget("msgpack", "test_unpack", "msgpack/")),
	markSurveyed(newPinnedTarget("packaging", "test_parse", "packaging/")),
	markSurveyed(newPinnedTarget("pathspec", "test_match", "pathspec/")),
	markSurveyed(newPinnedTarget("pyasn1", "test_decode", "pyasn1/")),
	markSurveyed(newPinnedTarget("soupsieve", "test_compile", "soupsieve/")),
	markSurveyed(newPinnedTarget("tabulate", "test_format", "tabulate.py")),
	markSurveyed(newPinnedTarget("tomlkit", "test_round_trip", "tomlkit/")),
	markSurveyed(newPinnedTarget("urllib3", "test_parse", "urllib3/")),
	markSurveyed(newPinnedTarget("werkzeug", "test_parse", "werkzeug/")),
}

func newPinnedTarget(name, test string, own ...string) target {
	all := packages.ListAll()
	file := path.Join(testDir, all[slices.IndexFunc(all, func(p packages.Package) bool { return p.Name == name })].Test)
	return target{name: name, file: file, test: test, engine: getDefaultEngine(file), pin: name, own: own}
}

// newLargeTarget returns a target whose inputs are of real size, and which has a sample.
func newLargeTarget(pin, fileName, test string, own ...string) target {
	return target{
		name: "large/" + pin, file: path.Join(testDir, "large", fileName), test: test, engine: getDefaultEngine(fileName), pin: pin, own: own,
		sampleDir: path.Join(testDir, "large", "samples", pin), large: true,
	}
}

func setEngine(engine string, t target) target {
	t.engine = engine
	return t
}

func markHeldOut(t target) target {
	t.heldOut = true
	return t
}

func markSurveyed(t target) target {
	t.surveyed = true
	return t
}

// getDefaultEngine gives the engine that the baseline's interpreter matches.
func getDefaultEngine(file string) string {
	return map[string]string{".py": "cpython", ".lua": "lua5.1"}[path.Ext(file)]
}

func (t target) isPython() bool { return path.Ext(t.file) == ".py" }

// isIn reports whether group, a value of -only, names the target or a group that contains it.
func (t target) isIn(group string) bool {
	if t.large {
		subgroup, hasPrefix := strings.CutPrefix(group, "large-")
		return group == "large" || group == t.name || hasPrefix && t.isInSubgroup(subgroup)
	}
	switch group {
	case "survey":
		return t.surveyed
	case "baseline":
		return baseline[t.pin] != nil
	case "small":
		return !t.surveyed
	}
	return group == t.name || group == t.pin || group == path.Base(t.name) || !t.surveyed && t.isInSubgroup(group)
}

// isInSubgroup reports whether subgroup is the target's language, or its use: tuning or held-out.
func (t target) isInSubgroup(subgroup string) bool {
	switch subgroup {
	case "python", "lua":
		return t.isPython() == (subgroup == "python")
	case "tuning", "held-out":
		return t.heldOut == (subgroup == "held-out")
	}
	return false
}

// writeVariant writes a copy of the target's test file whose source has been edited, and returns its target.
func (t target) writeVariant(prefix string, edit func(source []byte) []byte) (target, error) {
	source, err := os.ReadFile(t.file)
	if err != nil {
		return t, err
	}
	t.file = path.Join(workDir, prefix+strings.ReplaceAll(strings.TrimPrefix(t.file, testDir), "/", "_"))
	return t, os.WriteFile(t.file, edit(source), 0o644)
}

// dropSamples returns the target with no samples.
func (t target) dropSamples() target {
	t.sampleDir = ""
	return t
}

func (t target) getTitle() string {
	if t.heldOut {
		return t.name + " (held out)"
	}
	return t.name
}

func (b *bench) fetchRoots(t target) ([]string, error) {
	if t.pin == "" || t.roots != nil {
		return t.roots, nil
	}
	return packages.FetchRoots(b.ctx, t.pin)
}

// baselineTime is how long the peers ran for the figures of baseline.json.
const baselineTime = 30 * time.Second

//go:embed baseline.json
var baselineFile []byte

// baseline holds the recorded metrics of the peers, by target and name.
var baseline = func() (all map[string]map[string]float64) {
	if err := json.Unmarshal(baselineFile, &all); err != nil {
		panic("baseline.json: " + err.Error())
	}
	return all
}()

func getBaselineMetric(name, metric string) float64 {
	if value, ok := baseline[name][metric]; ok {
		return value
	}
	return notMeasured
}
