//! Packed subcharts. Nobody can open a member, so its findings sit where the archive is declared.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Range;

use flate2::read::GzDecoder;

use crate::model::{Origin, Span, Text, Written, path};
use crate::repo::{Entry, MAX_FILE_BYTES, Repo};

/// For all the archives of one chart together.
const MAX_UNPACKED_BYTES: u64 = 128 << 20;

#[derive(Default)]
pub struct Archives {
    /// By the archive's path followed by the path inside its chart.
    members: BTreeMap<String, Vec<u8>>,
    /// An archive comes before those that it holds.
    archives: Vec<Archive>,
    unpacked_bytes: u64,
}

struct Archive {
    path: String,
    start: Span,
    cited_at: Span,
}

impl Archives {
    pub fn is_empty(&self) -> bool {
        self.archives.is_empty()
    }

    pub fn member(&self, path: &str) -> Option<&[u8]> {
        self.members.get(path).map(Vec::as_slice)
    }

    /// Nothing if `folder` is not in an archive.
    pub fn list(&self, folder: &str) -> Option<Vec<Entry>> {
        self.holder(folder)?;
        let prefix = format!("{folder}/");
        let inside = self
            .members
            .range(prefix.clone()..)
            .map_while(|(member, _)| member.strip_prefix(&prefix));
        let entry = |inner: &str| {
            let name = inner.split('/').next().unwrap_or(inner);
            Entry {
                name: name.to_owned(),
                is_folder: name != inner && !crate::decode::chart_layout::is_archive(name),
            }
        };
        let mut entries: Vec<Entry> = inside.map(entry).collect();
        entries.sort_unstable();
        entries.dedup();
        Some(entries)
    }

    /// A failure is its cause.
    pub fn unpack(
        &mut self,
        path: &str,
        bytes: &[u8],
        start: Span,
        cited_at: Span,
    ) -> Result<(), String> {
        let mut archive =
            tar::Archive::new(GzDecoder::new(bytes).take(MAX_UNPACKED_BYTES - self.unpacked_bytes));
        let members = read_members(&mut archive);
        self.unpacked_bytes = MAX_UNPACKED_BYTES - archive.into_inner().limit();
        if self.unpacked_bytes == MAX_UNPACKED_BYTES {
            return Err(format!(
                "the chart's archives unpack past the limit of {} MiB",
                MAX_UNPACKED_BYTES >> 20
            ));
        }
        let members = members.map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => {
                format!("a file in it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)
            }
            _ => "it is not a gzipped tar archive".to_owned(),
        })?;
        self.members
            .extend(members.into_iter().map(|(name, content)| (format!("{path}/{name}"), content)));
        self.archives.push(Archive { path: path.to_owned(), start, cited_at });
        Ok(())
    }

    /// `origin`, with no span left in a member. A step at the archive names the member's line.
    pub fn relocated(&self, repo: &Repo, origin: Origin) -> Origin {
        if self.is_empty() {
            return origin;
        }
        let mut moved = Origin::from(self.relocated_span(repo, origin.span));
        let own = std::iter::once((origin.span, "written here"));
        for (span, note) in
            own.chain(origin.trail().iter().map(|step| (step.span, step.note.as_str())))
        {
            let source = repo.source(span.file);
            match self.holder(path::parent(&source.path)) {
                Some(archive) => {
                    let (member, line) = (
                        &source.path[archive.path.len() + 1..],
                        source.line_of(span.range().start),
                    );
                    moved.add_step(
                        archive.start,
                        format!("see line {line} of `{member}` in this archive"),
                    );
                }
                None => moved.add_step(span, note),
            }
        }
        moved
    }

    pub fn relocated_span(&self, repo: &Repo, span: Span) -> Span {
        self.holder(path::parent(&repo.source(span.file).path))
            .map_or(span, |archive| archive.cited_at)
    }

    fn holder(&self, folder: &str) -> Option<&Archive> {
        self.archives.iter().find(|archive| path::is_within(folder, &archive.path))
    }
}

/// As in Helm, the first component of every name stands for the chart's folder.
fn read_members(archive: &mut tar::Archive<impl Read>) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut members = Vec::new();
    for entry in archive.entries()? {
        let mut entry = entry?;
        if entry.size() > MAX_FILE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let name = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
        let name = path::join("", name.split_once('/').unwrap_or_default().1);
        if entry.header().entry_type().is_file() && !name.is_empty() && !name.starts_with("..") {
            let mut content = Vec::new();
            entry.read_to_end(&mut content)?;
            members.push((name, content));
        }
    }
    Ok(members)
}

/// Rendered text that cites no member of an archive.
pub struct Relocated<'a, W> {
    pub written: W,
    pub archives: &'a Archives,
    pub repo: &'a Repo,
}

impl<W: Written> Written for Relocated<'_, W> {
    fn parseable(&self) -> Cow<'_, str> {
        self.written.parseable()
    }

    fn origin_of(&self, range: Range<usize>) -> Origin {
        self.archives.relocated(self.repo, self.written.origin_of(range))
    }

    fn text_of(&self, range: Range<usize>) -> Text {
        let text = self.written.text_of(range);
        if self.archives.is_empty() {
            return text;
        }
        let mut moved = Text::known("", self.archives.relocated(self.repo, text.origin.clone()));
        for (part, span, unknown) in text.parts() {
            let span = self.archives.relocated_span(self.repo, span);
            moved.push(
                &unknown
                    .map_or_else(|| Text::known(part, span), |why| Text::unknown(part, why, span)),
            );
        }
        moved
    }
}
