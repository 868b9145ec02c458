// Command awmg is a stand-in for the MCP Gateway. Like the real one it reads
// stdin to its end, starts each server with `docker run --rm -i`, tries them
// all before it listens, prints its key, keeps its children's stderr in files,
// and leaves them behind. As a worst case, it also logs every secret that it is given.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
)

type server struct {
	Container, Entrypoint        string
	EntrypointArgs, Mounts, Args []string
	Env                          map[string]string

	mu       sync.Mutex
	requests io.Writer
	replies  *bufio.Reader
}

func main() {
	listen := flag.String("listen", "", "")
	flag.Bool("routed", false, "")
	flag.Bool("config-stdin", false, "")
	logDir := flag.String("log-dir", "", "")
	flag.Parse()
	os.MkdirAll(*logDir, 0o755)

	text, _ := io.ReadAll(os.Stdin)
	log.Printf("config %s, environment %q", text, os.Environ())
	var config struct {
		MCPServers map[string]*server
		Gateway    struct{ APIKey, Unknown string }
	}
	if json.Unmarshal(text, &config) != nil || bytes.Contains(text, []byte("${")) || config.Gateway.Unknown != "" {
		log.Fatal("the config is not valid")
	}

	key, overall := config.Gateway.APIKey, "healthy"
	var states, entries []string
	for name, s := range config.MCPServers {
		state := "running"
		if err := s.start(*logDir + "/" + name + ".log"); err != nil {
			log.Printf("%s: %v", name, err)
			state, overall = "error", "unhealthy"
		}
		states = append(states, fmt.Sprintf(`%q: {"status": %q}`, name, state))
		entries = append(entries, fmt.Sprintf(`%q: {"type": "http", "url": "http://%s/mcp/%[1]s", "headers": {"Authorization": %[3]q}}`, name, *listen, key))
		http.HandleFunc("POST /mcp/"+name, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != key {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			request, _ := io.ReadAll(r.Body)
			reply, _ := s.call(string(request))
			io.WriteString(w, reply)
		})
	}
	http.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"status": %q, "servers": {%s}}`, overall, strings.Join(states, ","))
	})
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("{\"mcpServers\": {\n%s\n}}\n", strings.Join(entries, ",\n"))
	log.Fatal(http.Serve(listener, nil))
}

func (s *server) start(logFile string) error {
	args := []string{"run", "--rm", "-i", "--entrypoint", s.Entrypoint}
	for _, mount := range s.Mounts {
		args = append(args, "-v", mount)
	}
	for name, value := range s.Env {
		if value != "" {
			name += "=" + value
		}
		args = append(args, "-e", name)
	}
	cmd := exec.Command("docker", append(append(append(args, s.Args...), s.Container), s.EntrypointArgs...)...)
	cmd.Stderr, _ = os.Create(logFile)
	s.requests, _ = cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	s.replies = bufio.NewReader(stdout)
	if err := cmd.Start(); err != nil {
		return err
	}
	_, err := s.call(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"awmg","version":"0"}}}`)
	return err
}

func (s *server) call(request string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintln(s.requests, request)
	return s.replies.ReadString('\n')
}
