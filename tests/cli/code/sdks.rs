//! The client libraries of container engines.

use super::{MISSING_PROTECTIONS, go, python, rust, typescript};

#[test]
fn docker_py_at_both_levels() {
    python(
        r#"
import docker
from docker.types import Mount

def high(client: docker.DockerClient):
    client.containers.run("a", mounts=[
        Mount("/host", "/", type="bind", read_only=True), #> host-path:critical
        docker.types.Mount(target="/cache", source="cache"),
        Mount(target="/tmp", source=None, type="tmpfs"),
    ])

def low():
    api = docker.APIClient(base_url="unix://var/run/docker.sock")
    host = api.create_host_config(
        binds={"/proc": {"bind": "/p", "mode": "ro"}}, #> host-path:critical
        privileged=True, #> privileged
    )
    api.create_container("b", volumes=["/p"], host_config=host)
"#,
    );
}

#[test]
fn a_privileged_exec_is_a_grant() {
    python(
        r#"
import docker

def mend(container):
    container.exec_run("id", privileged=False)
    container.exec_run("mount -a", privileged=True) #> privileged
"#,
    );
}

#[test]
fn aiodocker_python_on_whales_and_podman_py() {
    python(
        r#"
import aiodocker

async def start():
    async with aiodocker.Docker() as engine:
        config = {"Image": "a", "HostConfig": {"Binds": ["/:/host"]}} #> host-path:critical
        await engine.containers.create_or_replace(name="sandbox-1", config=config)
        await engine.containers.run({"Image": "b", "HostConfig": {"PidMode": "host"}}) #> host-namespace
"#,
    );
    python(
        r#"
from python_on_whales import docker

docker.run("a", ["serve"], volumes=[("/srv/in", "/in", "ro")], networks=["host"]) #> host-path:medium, host-namespace
scheduler.run("nightly", privileged=True) #> privileged
"#,
    );
    python(
        r#"
from podman import PodmanClient

with PodmanClient(base_url="unix:///run/podman/podman.sock") as client:
    client.containers.create("a", mounts=[{"type": "bind", "source": "/etc", "target": "/e"}]) #> host-path:critical
"#,
    );
}

#[test]
fn a_hardened_sdk_call_is_recognised() {
    let findings = python(
        r#"
import docker

def start(client, image):
    client.networks.create("cage", internal=True)
    client.containers.run(
        image, network="cage", user="nobody", read_only=True, cap_drop=["ALL"], privileged=False,
        security_opt=["no-new-privileges"], mem_limit="512m", nano_cpus=10**9, pids_limit=64,
    )
"#,
    );
    findings.one("shared-kernel");
    findings.assert_none(&MISSING_PROTECTIONS);
}

#[test]
fn dockerode() {
    typescript(
        r#"
import Docker from "dockerode";

const docker = new Docker({ socketPath: "/var/run/docker.sock" });
docker.run("a", ["serve"], process.stdout, { HostConfig: { Privileged: true } }, (error) => {}); #> privileged
docker.createContainer({
  Image: "b",
  Volumes: { "/etc": {} },
  Env: [`NPM_TOKEN=${process.env.NPM_TOKEN}`], #> secret-env
  HostConfig: {
    Mounts: [{ Type: "bind", Source: "/sys", Target: "/s", ReadOnly: true }], #> host-path:critical
    Devices: [{ PathOnHost: "/dev/kvm", PathInContainer: "/dev/kvm" }], #> host-device
  },
});
cosmos.createContainer({ id: "users", throughput: 400 });
"#,
    )
    .one("missing-cap-drop@b");
}

#[test]
fn the_go_client_old_and_new() {
    go(r#"
package box

import (
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/moby/moby/client"
)

func Old(ctx context.Context, cli *client.Client) {
	cli.ContainerCreate(ctx, &container.Config{Image: "a"}, &container.HostConfig{
		Mounts: []mount.Mount{
			{Type: mount.TypeBind, Source: "/var/run", Target: "/r"}, #> docker-socket
			{Type: mount.TypeVolume, Source: "etc", Target: "/etc"},
		},
		Resources: container.Resources{Devices: []container.DeviceMapping{{PathOnHost: "/dev/mem"}}}, #> host-device
	}, nil, nil, "old")
}

func New(ctx context.Context, cli *client.Client) {
	cli.ContainerCreate(ctx, client.ContainerCreateOptions{
		Config:     &container.Config{Image: "b"},
		HostConfig: &container.HostConfig{Privileged: true}, #> privileged@b
	})
}

func IsUnsafe(info container.InspectResponse) bool {
	return info.HostConfig.Privileged || info.HostConfig.PidMode == "host"
}
"#);
}

#[test]
fn bollard() {
    rust(
        r#"
use bollard::container::{Config, CreateContainerOptions};
use bollard::models::{HostConfig, Mount, MountTypeEnum};

pub async fn start(docker: &bollard::Docker) -> anyhow::Result<()> {
    let mut host = HostConfig {
        binds: Some(vec!["/var/run/docker.sock:/s".to_string()]), #> docker-socket
        privileged: Some(false),
        ..Default::default()
    };
    host.mounts = Some(vec![Mount {
        typ: Some(MountTypeEnum::BIND),
        source: Some("/srv/in".into()), #> host-path:medium
        target: Some("/in".into()),
        read_only: Some(true),
        ..Default::default()
    }]);
    let config = Config { image: Some("a"), host_config: Some(host), ..Default::default() };
    docker.create_container(None::<CreateContainerOptions<String>>, config).await?;
    Ok(())
}
"#,
    );
}

#[test]
fn testcontainers_in_every_language() {
    python(
        r#"
from testcontainers.core.container import DockerContainer

box = DockerContainer("a").with_kwargs(privileged=True) #> privileged
box.with_volume_mapping("/srv/in", "/in") #> host-path:medium
box.with_volume_mapping("/srv/out", "/out", "rw").start() #> host-path:high
"#,
    );
    typescript(
        r#"
import { GenericContainer } from "testcontainers";

await new GenericContainer("a")
  .withPrivilegedMode() #> privileged
  .withBindMounts([{ source: "/var/run/docker.sock", target: "/s" }]) #> docker-socket
  .start();
"#,
    );
    go(r#"
package box

import (
	"github.com/docker/docker/api/types/container"
	"github.com/testcontainers/testcontainers-go"
)

func Start(ctx context.Context) {
	request := testcontainers.ContainerRequest{
		Image:      "a",
		Privileged: true, #> privileged
		HostConfigModifier: func(host *container.HostConfig) {
			host.Binds = []string{"/:/host"} #> host-path:critical
		},
	}
	testcontainers.GenericContainer(ctx, testcontainers.GenericContainerRequest{ContainerRequest: request})
}
"#);
    rust(
        r#"
use testcontainers::{core::Mount, GenericImage, ImageExt};

pub async fn start() {
    GenericImage::new("a", "1")
        .with_privileged(true) #> privileged
        .with_mount(Mount::bind_mount("/etc", "/e")) #> host-path:critical
        .start()
        .await;
}
"#,
    );
}
