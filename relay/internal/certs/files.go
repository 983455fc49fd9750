package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/linkhold/linkhold/proto/transport"
	"github.com/linkhold/linkhold/relay/internal/pemfile"
)

// reloadEvery is how often the files are read. Reading sees through the swapped links that renewals use.
const reloadEvery = 5 * time.Second

type files struct {
	certFile, keyFile string
	log               zerolog.Logger
	current           atomic.Pointer[tls.Certificate]
	stop              chan struct{}
	watcher           sync.WaitGroup
}

// FromFiles returns a Source that follows two PEM files. While they are unusable it keeps the last good pair.
func FromFiles(certFile, keyFile string, log zerolog.Logger) (Source, error) {
	f := &files{certFile: certFile, keyFile: keyFile, log: log, stop: make(chan struct{})}
	return f, f.load()
}

func (f *files) load() error {
	cert, err := pemfile.KeyPair(f.certFile, f.keyFile)
	if err != nil {
		return err
	}
	if old := f.current.Swap(&cert); old == nil || !slices.EqualFunc(old.Certificate, cert.Certificate, bytes.Equal) {
		f.announce(old, &cert)
	}
	return nil
}

func (f *files) announce(old, cert *tls.Certificate) {
	pin := transport.Pin(cert.Leaf)
	f.log.Info().Strs("names", cert.Leaf.DNSNames).Time("expires", cert.Leaf.NotAfter).Str("pin", pin).Msg("loaded the certificate")
	switch {
	case !selfSigned(cert) && time.Now().After(cert.Leaf.NotAfter):
		f.log.Warn().Msg("the certificate has expired, so adapters without a pin will refuse it")
	case old != nil && selfSigned(old) && transport.Pin(old.Leaf) != pin:
		f.log.Warn().Msg("the certificate has a new key, so URLs with the old pin no longer work")
	}
}

func selfSigned(cert *tls.Certificate) bool {
	return bytes.Equal(cert.Leaf.RawIssuer, cert.Leaf.RawSubject)
}

func (f *files) TLS() *tls.Config {
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return f.current.Load(), nil }}
}

func (f *files) Start(context.Context) error {
	f.watcher.Go(f.watch)
	return nil
}

func (f *files) watch() {
	for failing := false; ; {
		select {
		case <-f.stop:
			return
		case <-time.After(reloadEvery):
		}
		err := f.load()
		if err != nil && !failing {
			f.log.Warn().Err(err).Msg("keeping the old certificate")
		}
		failing = err != nil
	}
}

func (f *files) Trust() (pin, host string) {
	cert := f.current.Load()
	if selfSigned(cert) {
		return transport.Pin(cert.Leaf), ""
	}
	for _, name := range cert.Leaf.DNSNames {
		if !strings.Contains(name, "*") {
			return "", name
		}
	}
	return "", ""
}

func (f *files) Close() {
	close(f.stop)
	f.watcher.Wait()
}
