use crate::support::check;

#[test]
fn a_role_with_its_defaults_and_inventory() {
    let tasks = r#"
- block:
    - containers.podman.podman_container:
        name: "{{ box_name }}"
        image: example/box
        network: "{{ box_network }}"
        privileged: "{{ box_privileged | bool }}"
        volume: ["{{ box_data }}:/data"] #> host-path@box
        pid: "{{ 'host' if box_debug else omit }}" #> host-namespace:low
        cap_add: "{{ box_capabilities | default(omit) }}"
  when: box_enabled
- docker_container:
    name: old
    image: example/old
    privileged: true
    state: absent
"#;
    let defaults = r#"
box_name: box
box_network: host
box_privileged: false
box_debug: false
box_data: "{{ ansible_env.HOME }}/.aws"
"#;
    let findings = check(&[
        ("roles/box/tasks/main.yml", tasks),
        ("roles/box/defaults/main.yml", defaults),
        ("group_vars/all.yml", "box_network: bridge"),
        ("group_vars/lab.yml", "box_privileged: true #> privileged"),
    ]);

    let finding = findings.one("privileged").to_string();
    assert!(finding.contains("`box_enabled` is true") && finding.contains("group_vars/lab.yml"));
}

#[test]
fn a_playbook_with_loops_words_and_shell() {
    check(&[(
        "site.yml",
        r#"
- hosts: all
  vars:
    boxes:
      - { name: one, capabilities: [CHOWN] }
      - { name: two, capabilities: [SYS_ADMIN] } #> dangerous-capability@two
  tasks:
    - community.docker.docker_container:
        name: "{{ item.name }}"
        image: example/box
        capabilities: "{{ item.capabilities }}"
      loop: "{{ boxes }}"
    - docker_container: name=three image={{ image }} privileged=yes #> privileged@three
    - ansible.builtin.shell: docker run --name four --pid=host example/box #> host-namespace@four
    - ansible.builtin.stat:
        path: /var/run/docker.sock
    - community.docker.docker_compose_v2:
        project_name: five
        definition:
          services:
            five:
              image: example/box
              ipc: host #> host-namespace@five
"#,
    )]);
}
