package manifest

import (
	"cmp"
	"encoding/xml"
	"io"
	"strings"
)

// element is an XML element. Maven and MSBuild allow their entries at several depths.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []element  `xml:",any"`
}

func parseXML(source string) (root element, err error) {
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(source, "?")))
	decoder.Entity = xml.HTMLEntity
	// source is already UTF-8, whichever encoding it declares.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	err = decoder.Decode(&root)
	return root, err
}

// getValue returns the attribute or the text of the child with the given name, ignoring case.
func (e element) getValue(name string) string {
	for _, attribute := range e.Attributes {
		if strings.EqualFold(attribute.Name.Local, name) {
			return attribute.Value
		}
	}
	for _, child := range e.Children {
		if strings.EqualFold(child.XMLName.Local, name) {
			return strings.TrimSpace(child.Text)
		}
	}
	return ""
}

// visitDescendants calls visit with each descendant and its lower-case path, such as "parent/child".
func (e element) visitDescendants(visit func(tagPath string, descendant element)) {
	for _, child := range e.Children {
		visit(strings.ToLower(e.XMLName.Local+"/"+child.XMLName.Local), child)
		child.visitDescendants(visit)
	}
}

var mavenPropertyPattern = CompileLazily(`\$\{[^}]+\}`)

func parseMaven(m *Manifest, source string) error {
	root, err := parseXML(source)
	properties := map[string]string{}
	var parentGroup string
	root.visitDescendants(func(tagPath string, e element) {
		if strings.HasPrefix(tagPath, "properties/") {
			properties["${"+e.XMLName.Local+"}"] = strings.TrimSpace(e.Text)
		} else if tagPath == "project/parent" {
			parentGroup = e.getValue("groupId")
		}
	})
	group := cmp.Or(root.getValue("groupId"), parentGroup)
	properties["${project.groupId}"] = group
	expandProperties := func(value string) string {
		return mavenPropertyPattern().ReplaceAllStringFunc(value, func(reference string) string { return cmp.Or(properties[reference], reference) })
	}
	m.Name = group + ":" + root.getValue("artifactId")
	root.visitDescendants(func(tagPath string, e element) {
		switch tagPath {
		case "dependencies/dependency", "plugins/plugin", "extensions/extension", "project/parent":
			dependencyGroup := cmp.Or(expandProperties(e.getValue("groupId")), "org.apache.maven.plugins")
			version := e.getValue("version")
			m.Dependencies = append(m.Dependencies, Dependency{
				Name:    dependencyGroup + ":" + expandProperties(e.getValue("artifactId")),
				Version: expandProperties(version),
				IsLocal: version == "${project.version}" || version == "${revision}" || (dependencyGroup == group && (version == "" || tagPath == "project/parent")),
			})
		case "repositories/repository", "pluginrepositories/pluginrepository", "mirrors/mirror":
			m.addRegistry("", expandProperties(e.getValue("url")))
		}
	})
	return err
}

func parseNuGet(m *Manifest, source string) error {
	root, err := parseXML(source)
	root.visitDescendants(func(tagPath string, e element) {
		switch tagPath {
		case "itemgroup/packagereference", "itemgroup/packageversion", "itemgroup/globalpackagereference", "packages/package":
			if name := cmp.Or(e.getValue("Include"), e.getValue("id")); name != "" {
				m.Dependencies = append(m.Dependencies, Dependency{
					Name: name, Version: cmp.Or(e.getValue("VersionOverride"), e.getValue("Version")),
					IsUnlocked: tagPath != "itemgroup/packagereference" || strings.Contains(name, "$("),
				})
			}
		case "packagesources/add":
			m.addRegistry("", e.getValue("value"))
		case "propertygroup/restoresources", "propertygroup/restoreadditionalprojectsources":
			for url := range strings.SplitSeq(e.Text, ";") {
				if strings.Contains(url, "://") {
					m.addRegistry("", strings.TrimSpace(url))
				}
			}
		}
	})
	return err
}
