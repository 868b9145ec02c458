package policy

import (
	"regexp"
	"slices"
	"strings"

	"ado-proxy/proxy/catalog"
	"ado-proxy/proxy/decision"
)

const apiVersion = "api-version"

var supportedVersion = regexp.MustCompile(`^([56]\.[0-9]|7\.[0-2])(-preview(\.[0-9]{1,3})?)?$`)

// accept is what all the Accept headers ask for, in lower case.
type accept struct {
	types, versions []string
	// reshapes is set by a parameter such as noArrayWrap or excludeUrls, which
	// would change the response under the rules that screen it.
	reshapes bool
}

func parseAccept(headers []string) accept {
	var a accept
	for _, header := range headers {
		for item := range strings.SplitSeq(catalog.Lower(header), ",") {
			mediaType, params, _ := strings.Cut(item, ";")
			if mediaType = strings.TrimSpace(mediaType); mediaType != "" {
				a.types = append(a.types, mediaType)
			}
			for param := range strings.SplitSeq(params, ";") {
				name, value, _ := strings.Cut(param, "=")
				switch strings.TrimSpace(name) {
				case apiVersion:
					a.versions = append(a.versions, strings.Trim(value, ` "`))
				case "", "q", "charset":
				default:
					a.reshapes = true
				}
			}
		}
	}
	return a
}

func (a accept) servedBy(media catalog.Media) bool {
	served := len(a.types) == 0
	for _, asked := range a.types {
		if strings.Contains(asked, "zip") {
			return false
		}
		served = served || asked == "*/*" || slices.ContainsFunc(media, func(m string) bool {
			return m == asked || strings.HasSuffix(asked, "/*") && strings.HasPrefix(m, asked[:len(asked)-1])
		})
	}
	return served
}

// checkVersion takes the versions from Accept, and adds those in the query.
func (c *Claim) checkVersion(versions []string, contentType string) *Refusal {
	for i, name := range c.target.names {
		if name == apiVersion {
			versions = append(versions, catalog.Lower(c.target.values[i]))
		}
	}
	const hint = "send api-version=7.1, in the query or in Accept"
	switch {
	case strings.Contains(catalog.Lower(contentType), "version"): // the service would read it there too
		return c.refuse(decision.APIVersion, "Content-Type names a version", hint)
	case len(versions) == 0 && c.op.Versioning == catalog.VersionRequired:
		return c.refuse(decision.APIVersion, "api-version is missing", hint)
	case len(versions) == 0:
		return nil
	case c.op.Versioning == catalog.VersionAbsent:
		return c.refuse(decision.APIVersion, "OPTIONS takes no api-version", "leave it out")
	case len(slices.Compact(versions)) > 1:
		return c.refuse(decision.APIVersion, "the api-versions given do not agree", "send only one")
	case !supportedVersion.MatchString(versions[0]):
		return c.refuse(decision.APIVersion, "api-version is not from 5.0 to 7.2", hint)
	}
	return nil
}
