<?xml version="1.0" encoding="UTF-8"?>

<checkstyle version="5.0">
  <file name="store/store.go">
    <error column="11" line="6" message="Error return value of `os.Remove` is not checked" severity="error" source="errcheck"></error>
  </file>
</checkstyle>
