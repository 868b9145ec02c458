package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"time"
)

// A link is the way from the hop to the service. The zero value is as near and
// as wide as the machine allows.
type link struct {
	roundTrip      time.Duration
	bytesPerSecond int
}

// startHop plays Squid on ip, and leads only to the service. nginx cannot send
// CONNECT, so a connection may also start with TLS.
func startHop(ctx context.Context, ip, service string, l link) (addr string, err error) {
	return listen(ctx, ip, func(client net.Conn) {
		in := bufio.NewReader(client)
		first, err := in.Peek(1)
		if err != nil {
			return
		}
		time.Sleep(l.roundTrip) // TCP's handshake
		remote, err := net.Dial("tcp", service)
		if err != nil {
			return
		}
		defer remote.Close()
		if first[0] == 'C' {
			if _, err := http.ReadRequest(in); err != nil {
				return
			}
			_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
		}
		early, _ := in.Peek(in.Buffered())
		go func() {
			defer remote.Close()
			l.carry(remote, early, client)
		}()
		l.carry(client, nil, remote)
	})
}

// carry passes on early and then all that comes, each byte as late as the link
// makes it. Bytes travel side by side, as on a wire.
func (l link) carry(to net.Conn, early []byte, from net.Conn) {
	if l == (link{}) {
		_, _ = to.Write(early)
		_, _ = io.Copy(to, from) // the kernel splices two bare sockets
		return
	}
	type packet struct {
		data []byte
		due  time.Time
	}
	wire := make(chan packet, 256)
	go func() {
		defer close(wire)
		in, buffer := io.MultiReader(bytes.NewReader(early), from), make([]byte, 16<<10)
		for sent := time.Now(); ; {
			n, err := in.Read(buffer)
			if err != nil {
				return
			}
			if now := time.Now(); now.After(sent) {
				sent = now
			}
			if l.bytesPerSecond > 0 {
				sent = sent.Add(time.Duration(n) * time.Second / time.Duration(l.bytesPerSecond))
			}
			wire <- packet{bytes.Clone(buffer[:n]), sent.Add(l.roundTrip / 2)}
		}
	}()
	for p := range wire {
		time.Sleep(time.Until(p.due))
		if _, err := to.Write(p.data); err != nil {
			_ = from.Close() // which ends the wire
		}
	}
}
