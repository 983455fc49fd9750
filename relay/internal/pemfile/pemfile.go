// Package pemfile reads the keys and certificates that an operator names.
package pemfile

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"
)

// asSaved undoes what an editor may add, and what would hide a block.
var asSaved = strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n")

func read(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	return []byte(asSaved.Replace(string(text))), err
}

// KeyPair returns a certificate chain with its key.
func KeyPair(certFile, keyFile string) (tls.Certificate, error) {
	certPEM, certErr := read(certFile)
	keyPEM, keyErr := read(keyFile)
	if err := errors.Join(certErr, keyErr); err != nil {
		return tls.Certificate{}, fmt.Errorf("reading the certificate: %w", err)
	}
	cert, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		err = fmt.Errorf("%s and %s are not a certificate and its key in PEM: %w", certFile, keyFile, err)
	}
	return cert, err
}

// Roots returns a file's certificates, to check others against.
func Roots(path string) (*x509.CertPool, error) {
	text, err := read(path)
	roots := x509.NewCertPool()
	if err == nil && !roots.AppendCertsFromPEM(text) {
		err = fmt.Errorf("%s has no certificate in PEM", path)
	}
	return roots, err
}

// Block returns the bytes of a file's only block, which must be of one type.
func Block(path, kind string) ([]byte, error) {
	text, err := read(path)
	if err != nil {
		return nil, err
	}
	block, rest := pem.Decode(text)
	if second, _ := pem.Decode(rest); block == nil || block.Type != kind || second != nil {
		return nil, fmt.Errorf("%s must hold one PEM block, which starts with -----BEGIN %s-----", path, kind)
	}
	return block.Bytes, nil
}
