package change

import (
	"path"
	"strings"
	"unicode/utf8"
)

// binaryExtensions lists the extensions of files that no compiler or interpreter reads as
// source. Content alone is insufficient: one NUL byte would exempt a script from review.
const binaryExtensions = ` png jpg jpeg gif webp avif heic bmp ico icns tif tiff psd ai xcf tga dds exr
 mp3 mp4 m4a m4v mov avi mkv webm wav flac ogg opus aac mid
 ttf otf ttc woff woff2 eot pdf doc docx xls xlsx ppt pptx odt ods odp epub
 zip gz tgz bz2 xz zst lz4 br 7z rar tar jar war aar apk ipa whl egg gem nupkg deb rpm dmg iso
 exe dll so dylib a o obj lib pdb class pyc pyd wasm node bin dat mo lockb ds_store
 db sqlite sqlite3 parquet avro orc arrow feather npy npz pkl pickle h5 onnx pt pth safetensors gguf tflite pb
 der p12 pfx jks keystore gpg glb fbx blend pcap pcapng `

// isBinary reports whether f has a known binary extension and, if the diff includes content,
// whether that content is binary.
func isBinary(f *File) bool {
	ext := strings.ToLower(strings.TrimPrefix(path.Ext(f.Path), "."))
	if ext == "" {
		return isExecutable(f)
	}
	if strings.ContainsAny(ext, " \n") || (!strings.Contains(binaryExtensions, " "+ext+" ") && !strings.Contains(binaryExtensions, " "+ext+"\n")) {
		return false
	}
	for _, h := range f.Hunks {
		for _, l := range h.Lines {
			// Removed lines do not determine the type of a file that still exists.
			if (l.Op != Remove || f.Status == Deleted) && (strings.IndexByte(l.Text, 0) >= 0 || !utf8.ValidString(l.Text)) {
				return true
			}
		}
	}
	return len(f.Hunks) == 0
}

// isExecutable detects ELF and Mach-O executables, which have no extension, by their magic number.
func isExecutable(f *File) bool {
	op := Add
	if f.Status == Deleted {
		op = Remove
	}
	for l := range f.Lines(op) {
		const elf, machO = "\x7fELF", "\xcf\xfa\xed\xfe"
		return max(l.Old, l.New) == 1 && (strings.HasPrefix(l.Text, elf) || strings.HasPrefix(l.Text, machO))
	}
	return false
}
