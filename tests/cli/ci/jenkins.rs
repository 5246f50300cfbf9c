//! Jenkinsfiles.

use proptest::prelude::*;

use crate::support::{Project, check, seeded};

#[test]
fn declarative_pipeline() {
    check(&[(
        "Jenkinsfile",
        r#"
// sh 'docker run --privileged a'
def socket = '/var/run/docker.sock' #~ docker-socket:critical@node
pipeline {
  agent {
    docker {
      image 'node:22'
      reuseNode true
      args "-u root -v ${socket}:${socket}"
    }
  }
  environment {
    GH_TOKEN = credentials('github') #> secret-env:high@node
  }
  stages {
    stage('review') {
      steps {
        echo 'docker run --privileged a'
        sh 'claude -p review --dangerously-skip-permissions'
        sh(returnStdout: true, script: """
          docker run -v ${env.WORKSPACE}:/w -e "A=${['a'].join("}")}" \\
            --pid=host tool #> host-namespace@tool
        """).trim()
        sh 'docker run ' + '--ipc=host other' #> host-namespace@other
      }
    }
  }
}
"#,
    )]);
}

#[test]
fn scripted_pipeline() {
    check(&[(
        "ci/release.Jenkinsfile",
        r#"
node {
  if (env.BRANCH_NAME ==~ /it's\/.*/) { echo "main" }
  docker.image('builder:1').inside('--privileged') { sh 'make' } #> privileged@builder
  def database = docker.image('postgres:17')
  database.withRun('--network host') { sh 'make test' } #> host-namespace@postgres
  withDockerContainer(image: 'tools', args: '-v /etc:/e') { sh 'ls' } #> host-path@tools
  tests.run('--privileged') #> privileged
}
"#,
    )]);
}

#[test]
fn kubernetes_agents() {
    check(&[(
        "jenkinsfile",
        r#"
pipeline {
  agent {
    kubernetes {
      yaml '''
        spec:
          containers:
            - name: engine
              image: docker:dind
              securityContext: {privileged: true} #> privileged@engine
      '''
    }
  }
}
podTemplate(containers: [containerTemplate(name: 'build', image: 'maven', privileged: false)], volumes: [
  hostPathVolume(hostPath: '/var/run/docker.sock', mountPath: '/s') #> docker-socket@build
]) { node(POD_LABEL) { sh 'make' } }
"#,
    )]);
}

#[test]
fn an_open_string_and_endless_nesting_are_findings() {
    check(&[(
        "Jenkinsfile",
        "sh 'docker run --privileged a' #> privileged\nsh '''echo #> unreadable-input",
    )]);
    Project::new(&[("Jenkinsfile", &"a {".repeat(50_000))]).scan(&[]).one("unreadable-input");
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn no_code_makes_the_reader_fail(
        code in r#"(sh|agent|docker|inside|run|yaml|podTemplate|stage|é|\$\{|[{}()\[\]'"/\\.,:=+ \n]){0,40}"#
    ) {
        let findings = Project::new(&[("Jenkinsfile", &format!("sh 'docker run --privileged a'\n{code}"))]).scan(&[]);
        findings.one("privileged");
        prop_assert!(findings.0.iter().all(|finding| !finding["message"].as_str().unwrap().contains("fault")));
    }
}
