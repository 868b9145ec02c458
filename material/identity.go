package material

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
)

// Identity is what the engine needs to stand in for the protected hosts.
type Identity struct {
	// CA is the public certificate that clients trust, as PEM.
	CA []byte
	// Leaves are keyed by host name.
	Leaves map[string]Leaf
}

// Leaf is one host's certificate and key, as PEM.
type Leaf struct {
	Cert []byte
	Key  Secret
}

// Certificates returns a server certificate for each host, having checked that
// it matches its key, is valid for the host and chains to the CA.
func (id Identity) Certificates(hosts []string) (map[string]*tls.Certificate, error) {
	ca, err := parseCA(id.CA)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(ca)

	certs := make(map[string]*tls.Certificate, len(hosts))
	for _, host := range hosts {
		leaf, ok := id.Leaves[host]
		if !ok {
			return nil, fmt.Errorf("no leaf for the protected host %s", host)
		}
		cert, err := tls.X509KeyPair(leaf.Cert, leaf.Key.Reveal())
		if err == nil {
			_, err = cert.Leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots})
		}
		if err != nil {
			return nil, fmt.Errorf("leaf for %s: %w", host, err)
		}
		certs[host] = &cert
	}
	return certs, nil
}

// Fingerprint returns the SHA-256 of a CA certificate in lower-case hex.
func Fingerprint(caPEM []byte) (string, error) {
	ca, err := parseCA(caPEM)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(ca.Raw)
	return hex.EncodeToString(sum[:]), nil
}

// parseCA accepts one certificate alone, because the file is published and
// trusted whole: a second block could be a key or another root.
func parseCA(caPEM []byte) (*x509.Certificate, error) {
	block, rest := pem.Decode(caPEM)
	if block == nil || block.Type != "CERTIFICATE" {
		return nil, errors.New("the CA is not a PEM certificate")
	}
	if extra, _ := pem.Decode(rest); extra != nil {
		return nil, errors.New("the CA holds more than one PEM block")
	}
	ca, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("the CA: %w", err)
	}
	return ca, nil
}
