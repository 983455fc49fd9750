// Package certs gives a relay its certificate: its own, one from files, or one by ACME.
package certs

import (
	"context"
	"crypto/tls"

	"github.com/linkhold/linkhold/proto/transport"
)

// A Source keeps a certificate current.
type Source interface {
	TLS() *tls.Config
	// Start returns once there is a certificate. The relay is listening by then, since a CA may call.
	Start(context.Context) error
	// Trust says how adapters come to trust the certificate: by a pin, or else as the one of a host.
	Trust() (pin, host string)
	// Close ends what the Source runs, whether or not it was started.
	Close()
}

// Own returns the Source of a relay's self-made certificate.
func Own(cert tls.Certificate) Source { return &own{cert} }

type own struct{ cert tls.Certificate }

func (o *own) TLS() *tls.Config            { return &tls.Config{Certificates: []tls.Certificate{o.cert}} }
func (o *own) Start(context.Context) error { return nil }
func (o *own) Trust() (pin, host string)   { return transport.Pin(o.cert.Leaf), "" }
func (o *own) Close()                      {}
