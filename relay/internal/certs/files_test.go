package certs

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/linkhold/linkhold/proto/transport"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A pair is a certificate of "relay" and its key.
type pair struct {
	cert, key *pem.Block
	pin       string
}

func newPair(issuer string, names ...string) pair {
	key := ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "relay"}, DNSNames: names}
	der := must(x509.CreateCertificate(rand.Reader, leaf, &x509.Certificate{Subject: pkix.Name{CommonName: issuer}}, key.Public(), key))
	return pair{
		&pem.Block{Type: "CERTIFICATE", Bytes: der}, &pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))},
		transport.Pin(must(x509.ParseCertificate(der))),
	}
}

func write(t *testing.T, path string, block *pem.Block) {
	if err := os.WriteFile(path, pem.EncodeToMemory(block), 0o600); err != nil {
		t.Fatal(err)
	}
}

func follow(t *testing.T, p pair) (source Source, certFile, keyFile string) {
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	write(t, certFile, p.cert)
	write(t, keyFile, p.key)
	source = must(FromFiles(certFile, keyFile, zerolog.Nop()))
	t.Cleanup(source.Close)
	if err := source.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	return source, certFile, keyFile
}

func TestARenewalIsTakenUpOnlyOnceBothFilesFit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, renewed := newPair("CA"), newPair("CA")
		source, certFile, keyFile := follow(t, old)
		config := source.TLS()
		expectServed := func(want pair) {
			t.Helper()
			time.Sleep(reloadEvery)
			synctest.Wait()
			if transport.Pin(must(config.GetCertificate(nil)).Leaf) != want.pin {
				t.Fatal("the other certificate is served")
			}
		}
		write(t, certFile, renewed.cert)
		expectServed(old)
		_ = os.Remove(keyFile)
		expectServed(old)
		write(t, keyFile, renewed.key)
		expectServed(renewed)
	})
}

func TestOnlyASelfSignedCertificateIsPinned(t *testing.T) {
	own := newPair("relay", "relay.test")
	for p, want := range map[pair][2]string{own: {own.pin, ""}, newPair("CA", "*.relay.test", "relay.test"): {"", "relay.test"}} {
		source, _, _ := follow(t, p)
		if pin, host := source.Trust(); [2]string{pin, host} != want {
			t.Errorf("got %q and %q, want %q", pin, host, want)
		}
	}
}
