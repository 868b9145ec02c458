// Package clienttest holds the tests that meet the engine as its clients do:
// recorded traces, real az, git and MCP, and requests made from every row of
// the catalog. Behind the engine is the worst-case service of package adotest.
package clienttest
