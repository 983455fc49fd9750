package admin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/net/netutil"

	"github.com/linkhold/linkhold/relay/internal/auth"
)

// The files through which commands find a running relay.
const (
	urlFile   = "admin.url"
	tokenFile = "admin.token"
)

const (
	maxConnections = 256
	maxHeader      = 16 << 10
	readTime       = 10 * time.Second
	// writeTime leaves room for a profile of 30 s; pprof extends it for longer ones.
	writeTime    = time.Minute
	shutdownTime = 2 * time.Second
)

// A Server serves the admin API until Close.
type Server struct {
	dir    string
	http   *http.Server
	cancel context.CancelFunc
	done   chan struct{}
}

// Serve takes over listener, which this machine reaches at addr, and keeps that and a token in dir.
//
// The token is new at every start. So after a crash, a command that sends the
// old one to whatever has the port by then gives nothing away.
func Serve(listener net.Listener, addr, dir string, service Service, metrics http.Handler) (*Server, error) {
	token := rand.Text()
	err := errors.Join(
		auth.WritePrivate(filepath.Join(dir, tokenFile), []byte(token+"\n")),
		auth.WritePrivate(filepath.Join(dir, urlFile), []byte("http://"+addr+"\n")),
	)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("keeping the admin token: %w", err), listener.Close())
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{dir: dir, cancel: cancel, done: make(chan struct{}), http: &http.Server{
		Handler: newHandler(token, service, metrics), BaseContext: func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes: maxHeader, ReadTimeout: readTime, WriteTimeout: writeTime,
	}}
	go func() {
		defer close(s.done)
		_ = s.http.Serve(netutil.LimitListener(listener, maxConnections))
	}()
	return s, nil
}

// Close lets requests finish, briefly, and removes the files.
func (s *Server) Close() {
	_ = os.Remove(filepath.Join(s.dir, urlFile))
	_ = os.Remove(filepath.Join(s.dir, tokenFile))
	s.cancel()
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTime)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
	<-s.done
}
