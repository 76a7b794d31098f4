package imports

import (
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/internal/manifest"
)

// pythonBuiltins lists the standard library from Python 3.11 on, and the installers' modules.
const pythonBuiltins = `abc aifc annotationlib antigravity argparse array ast asynchat asyncio asyncore atexit audioop base64 bdb binascii bisect builtins
bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys compileall compression concurrent
configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm decimal difflib dis distutils
doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools gc
genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http idlelib imaplib imghdr imp importlib
inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma mailbox mailcap marshal math mimetypes mmap
modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath nturl2path numbers opcode operator optparse os ossaudiodev
pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib posix posixpath pprint profile profiling pstats pty pwd
py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline reprlib resource rlcompleter runpy sched secrets select
selectors shelve shlex shutil signal site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants
sre_parse ssl stat statistics string stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny tarfile telnetlib
tempfile termios test textwrap this threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle
turtledemo types typing unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser winreg winsound wsgiref xdrlib
xml xmlrpc zipapp zipfile zipimport zlib zoneinfo
pip setuptools pkg_resources wheel`

// pythonProviders maps a module to a word in the name of its package, where the two names are unrelated.
var pythonProviders = map[string]string{
	"PIL": "pillow", "cv2": "opencv", "sklearn": "scikit-learn", "skimage": "scikit-image", "bs4": "beautifulsoup4", "attr": "attrs",
	"Crypto": "pycryptodome", "Cryptodome": "pycryptodomex", "MySQLdb": "mysqlclient", "fitz": "pymupdf", "grpc": "grpcio",
	"rest_framework": "djangorestframework", "bson": "pymongo", "gridfs": "pymongo", "dns": "dnspython", "google": "protobuf",
	"googleapiclient": "google-api", "mpl_toolkits": "matplotlib", "win32api": "pywin32", "win32com": "pywin32", "corsheaders": "cors-headers",
}

var pythonImportPattern = manifest.CompileLazily(`^from\s+([\w.]+)\s+import\b|^import\s+([\w.]+(?:\s+as\s+\w+)?(?:\s*,\s*[\w.]+(?:\s+as\s+\w+)?)*)\s*(?:[#;]|$)`)

func listPythonModules(line string) (modules []string) {
	if !strings.Contains(line, "import") {
		return nil
	}
	match := pythonImportPattern().FindStringSubmatch(strings.TrimSpace(line))
	if match == nil {
		return nil
	}
	for item := range strings.SplitSeq(match[1]+match[2], ",") {
		modules = append(modules, strings.Fields(item)[0])
	}
	return modules
}

func (r *resolver) isPythonResolved(importer, module string) bool {
	absolute := strings.TrimLeft(module, ".")
	modulePath := strings.ReplaceAll(absolute, ".", "/")
	if level := len(module) - len(absolute); level > 0 {
		return absolute == "" || r.hasPythonModule(path.Join(importer, strings.Repeat("../", level), modulePath))
	}
	root, _, _ := strings.Cut(module, ".")
	if strings.HasPrefix(root, "_") || containsWord(pythonBuiltins, root) {
		return true
	}
	for directory := range manifest.IterateAncestors(importer) {
		if r.hasFile(path.Join(directory, modulePath), ".py", "/__init__.py") {
			return true
		}
	}
	matchesModule := newPackageMatcher(root)
	matchesProvider := newPackageMatcher(pythonProviders[root])
	matches := func(name string) bool { return matchesModule(name) || matchesProvider(name) }
	// A top-level package of the repository must contain the submodule.
	packages := slices.DeleteFunc(r.findStems(root), func(stem string) bool {
		return !r.hasFile(stem, "/__init__.py") || r.hasFile(path.Dir(stem), "/__init__.py") || !strings.HasPrefix(importer, stem+"/")
	})
	if len(packages) > 0 {
		return len(r.findStems(modulePath)) > 0 || r.hasPythonModule(path.Join(path.Dir(packages[0]), modulePath))
	}
	if len(r.findStems(root)) > 0 {
		return true
	}
	manifests := r.index.LoadAll(manifest.Python)
	hasDeclarations := slices.ContainsFunc(manifests, func(m *manifest.Manifest) bool { return m.Name != "" || len(m.Dependencies) > 0 })
	return !hasDeclarations || isDeclared(manifests, matches) || r.isLocked(importer, manifest.Python, matches) || r.hasInlineMetadata(importer)
}

func (r *resolver) hasPythonModule(stem string) bool {
	// An extension module has no source file, and by convention a name that starts with "_".
	return r.hasFile(stem, ".py", "/__init__.py") || strings.HasPrefix(path.Base(stem), "_") ||
		slices.Contains(r.findStems(stem), stem) || r.mayBeUntracked(stem) || r.mayBeUntracked(stem+".py")
}

// hasInlineMetadata reports whether the script declares its own dependencies, as in PEP 723.
func (r *resolver) hasInlineMetadata(script string) bool {
	source, _ := r.index.ReadFile(script)
	return strings.Contains(string(source), "# /// script")
}
