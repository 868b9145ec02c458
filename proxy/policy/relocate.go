package policy

import (
	"net/url"
	"strings"

	"ado-proxy/proxy/catalog"
)

// relocate points a resource area at a protected host. The entry must stay:
// az goes to a host of its own choosing for an area that is not listed.
func (c *Claim) relocate(location string) string {
	u, err := url.Parse(location)
	if err != nil {
		u = &url.URL{}
	}
	host := CanonicalHost(u.Hostname())
	if u.Scheme == "https" && c.policy.Protects(host) {
		return location
	}
	if c.policy.hosts[c.host] == nil {
		return "https://" + c.host + "/" + strings.TrimPrefix(u.EscapedPath(), "/")
	}
	// On a legacy host, ORG.vsrm.visualstudio.com is vsrm.dev.azure.com/ORG.
	service := strings.TrimSuffix(strings.TrimPrefix(host, catalog.Lower(c.org.name)+"."), catalog.LegacySuffix)
	if modern := service + "." + catalog.HostMain; c.policy.Protects(modern) {
		return "https://" + modern + "/" + c.org.name + "/"
	}
	return "https://" + c.host + "/"
}
