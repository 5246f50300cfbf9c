//! The functions of standard libraries whose result can be worked out.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{Invocation, Machine};
use crate::eval::code::form::Spread;
use crate::eval::code::heap::{Object, Shape, Slot, Value};
use crate::eval::code::{Language, split_last_name};
use crate::model::Span;

#[derive(Clone, Copy)]
pub enum Meaning {
    /// Gives its first argument.
    Same,
    Last,
    /// Gives what its first argument returns.
    Lazy,
    /// Gives a copy of its first argument, with other values for some fields.
    Replace,
    Environment,
    /// Gives its first argument that is set.
    FirstSet,
    /// A method, written as a function of its receiver.
    Method(&'static str),
    Text(&'static str),
    JoinPath,
    Absolute,
    Parent,
    Variable,
    ExpandVariables,
    Format(char),
    ShellJoin,
    List,
    Concat,
    Map,
    EmptyList,
    EmptyMap,
    Merge,
    FieldDefault,
}

/// Names with a dot must match the last two names of a path, and others the whole path. `*` is any name.
const FUNCTIONS: &[(Meaning, &str)] = &[
    (
        Meaning::Same,
        "str String string int int32 int64 uint64 bool Boolean Number Some Ok vars os.fspath path.expanduser \
         path.normpath path.normalize shlex.quote pipes.quote textwrap.dedent inspect.cleandoc dataclasses.asdict \
         util.promisify Object.freeze Promise.resolve fs.realpathSync filepath.Clean filepath.ToSlash \
         filepath.FromSlash path.Clean strconv.Itoa strconv.FormatBool strconv.Quote ptr.To pointer.Bool \
         pointer.BoolPtr pointer.Int64 pointer.String lo.ToPtr resource.MustParse container.NetworkMode \
         container.PidMode container.IpcMode container.UsernsMode container.UTSMode container.CgroupnsMode \
         strslice.StrSlice v1.Capability String.from PathBuf.from OsString.from Vec.from Path.new OsStr.new Box.new \
         Arc.new Rc.new shellexpand.tilde url.fileURLToPath boolPtr ptr shutil.which exec.LookPath \
         which.which Secret.from_dict",
    ),
    (Meaning::Last, "typing.cast"),
    (Meaning::FirstSet, "cmp.Or lo.CoalesceOrEmpty ptr.Deref"),
    (Meaning::Lazy, "LazyLock.new Lazy.new"),
    (Meaning::Replace, "dataclasses.replace attrs.evolve"),
    (Meaning::Environment, "os.Environ env.vars env.vars_os"),
    (Meaning::Method("flat"), "sum chain.from_iterable"),
    (Meaning::Method("copy"), "copy.copy copy.deepcopy structuredClone slices.Clone maps.Clone"),
    (Meaning::Method("entries"), "enumerate Object.entries"),
    (Meaning::Method("keys"), "Object.keys maps.Keys"),
    (Meaning::Method("values"), "Object.values maps.Values"),
    (Meaning::Method("get"), "getattr"),
    (Meaning::Method("split"), "shlex.split strings.Fields strings.Split"),
    (Meaning::Method("join"), "strings.Join"),
    (Meaning::Method("trim"), "strings.TrimSpace"),
    (Meaning::Method("replace"), "strings.Replace strings.ReplaceAll"),
    (Meaning::Method("removeprefix"), "strings.TrimPrefix"),
    (Meaning::Method("startswith"), "strings.HasPrefix"),
    (
        Meaning::Text("~"),
        "Path.home *.homedir *.home_dir os.UserHomeDir homedir.Dir homedir.HomeDir",
    ),
    (Meaning::Text("."), "Path.cwd os.getcwd process.cwd Deno.cwd os.Getwd env.current_dir"),
    (Meaning::Text("/tmp"), "tempfile.gettempdir os.tmpdir os.TempDir env.temp_dir"),
    (Meaning::Text(""), "String.new"),
    (
        Meaning::JoinPath,
        "path.join posix.join posixpath.join path.Join filepath.Join pathlib.Path pathlib.PurePath pathlib.PurePosixPath pathlib.PosixPath",
    ),
    (
        Meaning::Absolute,
        "path.abspath path.realpath path.resolve filepath.Abs filepath.EvalSymlinks fs.canonicalize path.absolute",
    ),
    (Meaning::Parent, "path.dirname filepath.Dir path.Dir"),
    (Meaning::Variable, "os.getenv os.Getenv os.LookupEnv env.var env.var_os env!"),
    (Meaning::ExpandVariables, "path.expandvars os.ExpandEnv"),
    (Meaning::Format('%'), "fmt.Sprintf util.format"),
    (Meaning::Format('{'), "format!"),
    (Meaning::ShellJoin, "shlex.join subprocess.list2cmdline shell-quote.quote"),
    (Meaning::List, "list tuple set frozenset sorted reversed Array.from Set slices.Sorted"),
    (Meaning::Concat, "slices.Concat itertools.chain"),
    (
        Meaning::Map,
        "dict collections.OrderedDict Object.fromEntries HashMap.from BTreeMap.from Map",
    ),
    (Meaning::EmptyList, "Vec.new Vec.with_capacity"),
    (Meaning::EmptyMap, "HashMap.new BTreeMap.new Default.default"),
    (Meaning::Merge, "Object.assign maps.Copy"),
    (Meaning::FieldDefault, "dataclasses.field pydantic.Field attrs.field attr.ib"),
];

static BY_NAME: LazyLock<HashMap<(&str, &str), Meaning>> = LazyLock::new(|| {
    let each = |&(meaning, names): &(Meaning, &'static str)| {
        names.split_whitespace().map(move |name| (split_last_name(name), meaning))
    };
    FUNCTIONS.iter().flat_map(each).collect()
});

pub fn meaning(path: &str) -> Option<Meaning> {
    let (rest, name) = split_last_name(path);
    let by_name: &HashMap<(&str, &str), Meaning> = &BY_NAME;
    by_name.get(&(split_last_name(rest).1, name)).or_else(|| by_name.get(&("*", name))).copied()
}

impl Machine<'_, '_> {
    pub(super) fn library_function(
        &mut self,
        callee: Value,
        path: &str,
        call: Invocation,
    ) -> Option<Value> {
        let span = call.span;
        let Some(meaning) = meaning(path) else {
            return self.default_struct(callee, path, call);
        };
        let values: Vec<Value> = call.positional().map(|slot| slot.value).collect();
        let first = values.first().copied();
        Some(match meaning {
            Meaning::Same => first?,
            Meaning::Last => *values.last()?,
            Meaning::FirstSet => values
                .into_iter()
                .rev()
                .reduce(|rest, value| self.with_fallback(value, rest, span))?,
            Meaning::Lazy => self.call_with(first?, &[], span),
            Meaning::Replace => {
                let copy = self.copy(Shape::Map, call.arguments.first()?);
                self.merge(copy, call.arguments.get(1..)?);
                copy
            }
            Meaning::Environment => self.add_object(Object::library("environ", span)),
            Meaning::Method(name) => {
                let rest = Invocation { arguments: call.arguments.get(1..)?, ..call };
                self.across(first?, span, |machine, receiver| {
                    machine
                        .built_in_method(receiver, name, rest)
                        .unwrap_or_else(|| machine.computed(span, &[receiver]))
                })
            }
            Meaning::Text(text) => self.string(text, span),
            Meaning::JoinPath if values.is_empty() => self.string(".", span),
            Meaning::JoinPath => self.join_path(&values, span),
            Meaning::Absolute => {
                let joined = self.join_parts(&values, true, span);
                self.absolute(joined, span)
            }
            Meaning::Parent => self.parent_folder(first?, span),
            Meaning::Variable => self.read_variable(call)?,
            Meaning::ExpandVariables => {
                self.across(first?, span, |machine, text| machine.expand_variables(text, span))
            }
            Meaning::Format(opener) => self.format(first?, call.arguments.get(1..)?, opener, span),
            Meaning::ShellJoin => {
                let space = self.string(" ", span);
                self.join(first?, space, span)
            }
            Meaning::List => {
                self.combine(Shape::List, call.arguments.get(..values.len().min(1))?, span)
            }
            Meaning::Concat => self.combine(Shape::List, call.arguments, span),
            Meaning::EmptyList => self.add_collection(Shape::List, Vec::new(), span),
            Meaning::EmptyMap => self.add_collection(Shape::Map, Vec::new(), span),
            Meaning::Map => {
                let map = self.add_collection(Shape::Map, Vec::new(), span);
                self.merge(map, call.arguments);
                map
            }
            Meaning::Merge => {
                self.merge(first?, call.arguments.get(1..)?);
                first?
            }
            Meaning::FieldDefault => {
                match (
                    self.keyword(call, "default").or(first),
                    self.keyword(call, "default_factory"),
                ) {
                    (_, Some(factory)) => self.call_with(factory, &[], span),
                    (default, None) => default.unwrap_or(Value::Null),
                }
            }
        })
    }

    /// Rust's `Config::default()`, for a type that is not in sight or derives it.
    fn default_struct(&mut self, callee: Value, path: &str, call: Invocation) -> Option<Value> {
        let name =
            path.strip_suffix(".default").filter(|_| self.program.language == Language::Rust)?;
        let (path, imports) = (name.to_owned(), self.imports_of(callee));
        Some(self.add_object(Object { path, imports, ..Object::new(Shape::Map, call.span) }))
    }

    pub(super) fn keyword(&self, call: Invocation, name: &str) -> Option<Value> {
        call.arguments.iter().find(|slot| self.heap.key(slot) == Some(name)).map(|slot| slot.value)
    }

    /// Adds maps, lists of pairs and keywords to `map`.
    pub(super) fn merge(&mut self, map: Value, arguments: &[Slot]) {
        for slot in arguments {
            let is_entry = slot.key.is_some() || slot.spread == Some(Spread::Entries);
            let entries = if is_entry { vec![slot.clone()] } else { self.entries_of(slot) };
            self.add_slots(map, entries);
        }
    }

    pub(super) fn read_variable(&mut self, call: Invocation) -> Option<Value> {
        let (span, default) =
            (call.span, call.argument(1).or_else(|| self.keyword(call, "default")));
        Some(self.across(call.argument(0)?, span, |machine, name| {
            let value = machine.named_variable(name, span);
            default.map_or(value, |default| machine.with_fallback(value, default, span))
        }))
    }

    /// Marks a relative path as a path, which tells it from a mere name.
    pub(super) fn absolute(&mut self, path: Value, span: Span) -> Value {
        self.across(path, span, |machine, path| {
            let start = machine.heap.scalar(path).map_or("", |scalar| scalar.text.known_prefix());
            if !start.starts_with(char::is_alphanumeric) || start.contains([':', '/']) {
                return path;
            }
            let here = machine.string("./", span);
            machine.concatenate(&[here, path], span)
        })
    }

    fn expand_variables(&mut self, mut text: Value, span: Span) -> Value {
        for (variable, folder) in [("$HOME", "~"), ("${HOME}", "~"), ("$PWD", "."), ("${PWD}", ".")]
        {
            let folder = self.string(folder, span);
            text = self.replace(text, variable, folder, span);
        }
        if self.heap.string(text).is_some_and(|text| text.starts_with('$')) {
            self.computed(span, &[])
        } else {
            text
        }
    }
}
