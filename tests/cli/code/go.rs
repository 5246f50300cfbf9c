//! How values flow through Go.

use super::go;
use super::host_paths;
use crate::support::check;

#[test]
fn strings_and_paths_are_built_in_every_usual_way() {
    let source = r#"
package box

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	data = "/srv/data"
	logs = data + `/logs`
)

func Start() error {
	home, err := os.UserHomeDir()
	if err != nil {
		return fmt.Errorf("no home: %w", err)
	}
	here, _ := os.Getwd()
	return exec.Command("docker", "run",
		"-v", fmt.Sprintf("%s:%s:ro", filepath.Join(home, ".kube"), "/1"),
		"-v", logs+":/2",
		"-v", strings.Join([]string{here + "/work", "/3"}, ":"),
		"-v", os.Getenv("HOME")+"/.ssh:/4",
		"-v", cmp.Or(os.Getenv("CACHE"), "/var/cache/x")+":/5",
		"a").Run()
}
"#;
    assert_eq!(host_paths("box.go", source), "/srv/data/logs /var/cache/x work ~/.kube ~/.ssh");
}

#[test]
fn slices_grow_in_branches_loops_and_helpers() {
    let findings = go(r#"
package box

import (
	"context"
	"os"
	"os/exec"
)

var forwarded = []string{"AWS_SECRET_ACCESS_KEY", "TERM"} #~ secret-env

func debugFlags(args []string) []string {
	return append(args, "--cap-add", "SYS_PTRACE") #> dangerous-capability
}

func Start(ctx context.Context, opts Options) error {
	args := []string{"run", "--rm"}
	if opts.Nested {
		args = append(args, "--privileged") #> privileged
	}
	for _, name := range forwarded {
		if value, ok := os.LookupEnv(name); ok {
			args = append(args, "-e", name+"="+value)
		}
	}
	args = debugFlags(args)
	args = append(args, opts.ExtraArgs...) #> unresolved
	cmd := exec.CommandContext(ctx, opts.Runtime, args...)
	cmd.Args = append(cmd.Args, "--pid=host", "a") #> host-namespace
	return cmd.Run()
}
"#);
    assert_eq!(findings.one("privileged")["condition"], "`opts.Nested` is set");
}

#[test]
fn a_package_is_followed_across_its_files_and_imports() {
    check(&[
        ("go.mod", "module example.com/cage\n"),
        (
            "internal/paths/paths.go",
            r#"
package paths

const Engine = "/var/run/docker.sock" #~ docker-socket
"#,
        ),
        (
            "sandbox/host.go",
            r#"
package sandbox

import (
	"example.com/cage/internal/paths"
	"github.com/docker/docker/api/types/container"
)

func (m *Manager) hostConfig() (*container.HostConfig, error) {
	var config container.HostConfig
	config.Binds = []string{paths.Engine + ":" + paths.Engine}
	config.NetworkMode = container.NetworkMode(m.network)
	return &config, nil
}
"#,
        ),
        (
            "sandbox/manager.go",
            r#"
package sandbox

import (
	"context"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
)

type Manager struct {
	engine  *client.Client
	network string
}

func NewManager(engine *client.Client) *Manager {
	return &Manager{engine: engine, network: "host"} #~ host-namespace
}

func (m *Manager) Start(ctx context.Context) error {
	host, err := m.hostConfig()
	if err != nil {
		return err
	}
	_, err = m.engine.ContainerCreate(ctx, &container.Config{Image: "a"}, host, nil, nil, "")
	return err
}
"#,
        ),
    ])
    .one("docker-socket");
}

#[test]
fn a_string_builder_and_the_whole_environment_are_followed() {
    go(r#"
package box

import (
	"fmt"
	"os"
	"strings"

	"github.com/docker/docker/api/types/container"
)

func Script() {
	var line strings.Builder
	line.WriteString("docker run --pid=host") #> host-namespace
	fmt.Fprintf(&line, " --cap-add=%s a", "ALL") #> dangerous-capability
	exec.Command("sh", "-c", line.String()).Run()
}

func Client(cli Engine) {
	cli.ContainerCreate(ctx, &container.Config{Image: "b", Env: os.Environ()}, nil, nil, nil, "") #> secret-env
}
"#);
}

#[test]
fn appending_leaves_an_earlier_copy_of_the_list_alone() {
    let code = r#"package main
import "os/exec"
func main() {
    args := []string{"run"}
    args = append(args, "--rm")
    plain := args
    args = append(args, "--privileged") #> privileged@wide
    exec.Command("docker", append(args, "wide")...).Run()
    exec.Command("docker", append(plain, "narrow")...).Run()
}
"#;
    crate::support::check(&[("main.go", code)]).assert_none(&["privileged@narrow"]);
}

#[test]
fn the_pointer_that_a_flag_returns_holds_its_default() {
    let code = r#"package main
import ("flag"; "os/exec")
func main() {
    folder := flag.String("dir", "/etc", "what to share")
    exec.Command("docker", "run", "-v", *folder+":/e", "tools").Run()
}
"#;
    let findings = crate::support::Project::new(&[("main.go", code)]).scan(&[]);
    assert_eq!(findings.one("host-path")["subject"], "/etc");
}
