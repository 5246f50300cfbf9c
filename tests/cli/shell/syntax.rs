//! What is a command, and what is only text.

use super::{host_paths, script};

#[test]
fn a_launch_is_found_in_every_position() {
    script(
        r#"
id=$(docker run -d --privileged a) #> privileged
id=`docker run -d --privileged a` #> privileged
local id="$(docker run -d --privileged a)" #> privileged
echo "started $(docker run -d --privileged a)" #> privileged
if ! docker run --privileged a; then exit 1; fi #> privileged
until docker run --privileged a; do sleep 1; done #> privileged
mkdir -p out && docker run --privileged a || true #> privileged
tar c . | docker run -i --privileged a 2>&1 | tee log #> privileged
(cd /tmp; docker run --privileged a) #> privileged
{ time docker run --privileged a; } >log #> privileged
diff <(docker run --privileged a) expected #> privileged
make 2> >(docker run -i --privileged a) #> privileged
[ "$(docker run --privileged a)" = ok ] #> privileged
[[ $(docker run --privileged a) =~ ^(ok|fine)$ ]] #> privileged
count=$(( $(docker run --privileged a) + 1 )) #> privileged
: "${ID:=$(docker run -d --privileged a)}" #> privileged
>log 2>&1 docker run --privileged a #> privileged
\docker run --privileged a #> privileged
trap 'docker run --privileged a' EXIT #> privileged
alias box='docker run --privileged a' #> privileged
coproc BOX { docker run -i --privileged a; } #> privileged
"#,
    );
}

#[test]
fn text_that_is_printed_or_searched_is_silent() {
    script(
        r#"
# docker run --privileged a
docker run a # --privileged
echo docker run --privileged a
echo "Run: docker run --privileged a" >&2
printf '%s\n' 'docker run --privileged a'
log_warn "never use docker run --privileged a"
grep -q "docker run --privileged a" README.md
sed -i 's/docker run --privileged a/docker run a/' run.sh
git commit -m "docker run --privileged a"
hint="docker run --privileged a"
cat <<EOF
docker run --privileged a
EOF
cat <<'EOF'
$(docker run --privileged a)
EOF
: <<'COMMENT'
docker run --privileged a
COMMENT
cyan() { echo -e "\033[36m$*\033[0m"; }
cyan docker run --privileged a
"#,
    );
}

#[test]
fn quotes_and_escapes_are_removed() {
    let paths = host_paths(&[(
        "run.sh",
        r#"
docker run -v "/a b":/a -v /c\ d:/b -v '/e$f':/c -v $'/g\x2dh':/d -v "/i\"j":/e -v /k"l"'m':/f -v "/n\o":/g a
"#,
    )]);
    assert_eq!(paths, ["/a b", "/c d", "/e$f", "/g-h", "/i\"j", "/klm", "/n/o"]);
}

#[test]
fn a_command_runs_on_over_lines_and_comments() {
    script(
        r#"
docker run \
  --rm `# goes when it is done` \
  --pid=host \ #> host-namespace
  $(: a comment of another kind) \
  --privileged \ #> privileged
  a
flags=(
  # --pid=host
  --ipc=host  # shared memory #> host-namespace
)
docker run "${flags[@]}" a
"#,
    );
}

#[test]
fn rare_but_valid_syntax_hides_nothing() {
    script(
        r#"
function ns::start-box { docker run --privileged a; } #> privileged
in_subshell() ( docker run --privileged a ) #> privileged
for ((i = 0; i < 3; i++)); do (( total += i << 2 )); done
case $1 in (a|b) ;; @(c|d)) : ;& *) ;; esac
kind=$(case $1 in a) echo one;; *) echo two;; esac)
declare -A ports=([web]=80 ["a b"]=81)
echo "${#ports[@]} ${!ports[@]} ${kind^^} ${kind:1:2} ${kind: -1} ${kind//\//_} ${kind//"'"/x} ${kind:-it's'}"
echo $((16#ff)) $[1 + 2] a#b $# "$(echo ")")" "`echo \`echo a\``"
exec {lock}>/tmp/lock 3<&- 4<>file
select name in a b; do break; done
[[ $1 =~ ^[a-z\ ]+(\.sh)?$ && ( -f $1 || $1 < b ) ]]
cat <<A - <<-B
it's
A
	"open
	B
text=$(cat <<EOF
don't )
EOF
)
docker run --pid=host a #> host-namespace
"#,
    );
}

#[test]
fn braces_make_several_words() {
    script("docker run --cap-add={SYS_ADMIN,CHOWN} a #> dangerous-capability");
}

#[test]
fn a_syntax_error_is_a_finding_and_the_rest_is_still_read() {
    script(
        r#"
docker run --privileged a #> privileged
echo "never closed #> unreadable-input
docker run --pid=host a #> host-namespace
"#,
    );
}

#[test]
fn a_syntax_error_far_from_any_launch_is_silent() {
    script("echo 'docker is needed to run this\nexit 1");
}

#[test]
fn common_zsh_is_read() {
    script(
        r#"
files=(*.txt(N))
first=(--rm --privileged) #> privileged
second=(--pid host) #> host-namespace
more="--cap-add ALL" #> dangerous-capability
docker run $first $second[@] ${=more} a
"#,
    );
}

#[test]
fn a_string_that_cannot_be_evaluated_leaves_the_file_readable() {
    script(
        r#"
command="docker run --privileged -e 'NOTE=$(cat note)" #> privileged, unresolved
eval "$command$(cat rest)"
"#,
    );
}

#[test]
fn a_line_that_only_looks_like_a_comment_is_read() {
    script("echo 'one\n# two'; docker run --privileged a #> privileged\n");
}
