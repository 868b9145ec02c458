// Package catalog is the table of reads that the engine will serve.
package catalog

// Catalog is one version's operations.
type Catalog struct{ Version Version }

// For returns the catalog of a known version.
func For(v Version) *Catalog { return &Catalog{Version: v} }
