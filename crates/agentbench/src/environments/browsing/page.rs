//! Prunes a page to what surrounds a few candidates, and writes it as upstream shows it to the model.

use std::collections::HashSet;

use roxmltree::{Document, Node};
use workbench_core::limits::PAGE_DEPTH;
use workbench_core::python::words;

const ID: &str = "backend_node_id";
/// The attributes whose values describe an element to the model.
const SUMMARY_ATTRIBUTES: [&str; 16] = [
    "role",
    "aria_role",
    "type",
    "alt",
    "aria_description",
    "aria_label",
    "label",
    "title",
    "name",
    "text_value",
    "value",
    "placeholder",
    "input_checked",
    "input_value",
    "option_selected",
    "class",
];
/// The replacements that turn XML into what the model sees. Upstream's quirk: they are made in order on the whole
/// page, its own words included.
const EDITS: [(&str, &str); 19] = [
    ("\"", " "),
    ("meta= ", ""),
    ("id= ", "id="),
    (" >", ">"),
    ("<text>", ""),
    ("</text>", ""),
    ("&quot;", "\""),
    ("&amp;", "&"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&nbsp;", " "),
    ("&ndash;", "-"),
    ("&rsquo;", "'"),
    ("&lsquo;", "'"),
    ("&ldquo;", "\""),
    ("&rdquo;", "\""),
    ("&#39;", "'"),
    ("&#40;", "("),
    ("&#41;", ")"),
];

pub struct Page {
    pub text: String,
    /// Each candidate's id and text, in the page's order.
    pub choices: Vec<(String, String)>,
}

/// An element that is left after pruning.
struct Kept<'a> {
    node: Node<'a, 'a>,
    is_candidate: bool,
    children: Vec<Kept<'a>>,
}

pub fn render(html: &str, candidates: &[String]) -> Result<Page, String> {
    // The parser calls itself for each level.
    if depth(html) > PAGE_DEPTH {
        return Err(format!("its elements are nested over {PAGE_DEPTH} deep"));
    }
    let document = Document::parse(html).map_err(|cause| format!("it is not XML: {cause}"))?;
    let mut wanted = HashSet::new();
    for candidate in candidates {
        let node =
            document.descendants().find(|it| it.attribute(ID) == Some(candidate) && !is_text(it));
        wanted.extend(
            surroundings(node.ok_or_else(|| format!("it has no element `{candidate}`"))?)
                .map(id_of),
        );
    }
    let root =
        prune(document.root_element(), &wanted, candidates).ok_or("it has no element to show")?;
    let mut xml = String::new();
    let mut choices = Vec::new();
    write(&root, &mut xml, &mut choices)?;
    let choices =
        choices.into_iter().map(|(id, span)| (id.to_owned(), edited(&xml[span], 10))).collect();
    Ok(Page { text: edited(&xml, usize::MAX), choices })
}

fn depth(html: &str) -> usize {
    let tags = regex!(r#"<(?:"[^"]*"|'[^']*'|[^<>"'])*>"#).find_iter(html).map(|it| it.as_str());
    let depths = tags.filter(|tag| !tag.ends_with("/>")).scan(0_usize, |depth, tag| {
        *depth = if tag.starts_with("</") { depth.saturating_sub(1) } else { *depth + 1 };
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// The elements that are shown with a candidate: its ancestors, its first descendants and its nearest siblings.
fn surroundings<'a>(node: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    let is_near = move |it: &Node<'_, '_>| {
        it.is_element() && it.ancestors().take(7).any(|above| above == node)
    };
    let nearest = |siblings: roxmltree::AxisIter<'a, 'a>| {
        siblings.skip(1).filter(|it| it.is_element() && !is_text(it)).take(3)
    };
    let ancestors = node.ancestors().filter(Node::is_element);
    let descendants = node.descendants().skip(1).filter(is_near).take(50);
    ancestors
        .chain(descendants)
        .chain(nearest(node.prev_siblings()))
        .chain(nearest(node.next_siblings()))
}

/// Keeps the wanted elements under a node. One that would show nothing itself gives way to its only child.
fn prune<'a>(
    node: Node<'a, 'a>,
    wanted: &HashSet<&str>,
    candidates: &[String],
) -> Option<Kept<'a>> {
    if !wanted.contains(id_of(if is_text(&node) { node.parent_element()? } else { node })) {
        return None;
    }
    let mut children: Vec<_> = node
        .children()
        .filter(Node::is_element)
        .filter_map(|it| prune(it, wanted, candidates))
        .collect();
    let is_candidate = node.attribute(ID).is_some_and(|id| candidates.iter().any(|it| it == id));
    let is_bare = !is_candidate
        && !is_text(&node)
        && node.attributes().all(|it| it.name() == ID)
        && node.parent_element().is_some();
    if is_bare && children.len() <= 1 && !children.iter().any(|it| is_text(&it.node)) {
        return children.pop();
    }
    Some(Kept { node, is_candidate, children })
}

/// Writes the element and the characters after it, and notes which part of `xml` each candidate takes.
fn write<'a>(
    kept: &Kept<'a>,
    xml: &mut String,
    choices: &mut Vec<(&'a str, std::ops::Range<usize>)>,
) -> Result<(), String> {
    let node = kept.node;
    let start = xml.len();
    let number = choices.len();
    let tag = node.tag_name().name();
    let mut head = node.text().unwrap_or_default().to_owned();
    *xml += &format!("<{tag}");
    if is_text(&node) {
        head = joined(words(node.text().ok_or("it has an empty `text` element")?).take(20));
    } else {
        if kept.is_candidate {
            *xml += &format!(" id=\"{number}\"");
            choices.push((id_of(node), start..start));
        }
        let meta = summary(node);
        if !meta.is_empty() {
            *xml += &format!(" meta=\"{}\"", escaped(&meta).replace('"', "&quot;"));
        }
    }
    if head.is_empty() && kept.children.is_empty() && !is_text(&node) {
        *xml += "/>";
    } else {
        *xml += &format!(">{}", escaped(&head));
        kept.children.iter().try_for_each(|child| write(child, xml, choices))?;
        *xml += &format!("</{tag}>");
    }
    *xml += &escaped(node.tail().unwrap_or_default());
    if kept.is_candidate
        && let Some(choice) = choices.get_mut(number)
    {
        choice.1.end = xml.len();
    }
    Ok(())
}

fn summary(node: Node<'_, '_>) -> String {
    let values =
        SUMMARY_ATTRIBUTES.iter().filter_map(|name| node.attribute(*name)).map(str::to_lowercase);
    let values = values.filter(|it| {
        !it.starts_with("http")
            && !["hidden", "none", "presentation", "null", "undefined"].contains(&it.as_str())
    });
    let phrases: indexmap::IndexSet<_> = values
        .map(|it| joined(words(&it).filter(|word| word.chars().count() < 15).take(5)))
        .collect();
    joined(phrases.iter().flat_map(|it| words(it)).take(20))
}

fn edited(xml: &str, max_words: usize) -> String {
    joined(
        words(&EDITS.iter().fold(xml.to_owned(), |text, (old, new)| text.replace(old, new)))
            .take(max_words),
    )
}

fn joined<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.collect::<Vec<_>>().join(" ")
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// An element's id, or the empty string. Upstream's quirk: all elements without an id are thus kept as soon as one
/// is.
fn id_of<'a>(node: Node<'a, 'a>) -> &'a str {
    node.attribute(ID).unwrap_or_default()
}

fn is_text(node: &Node<'_, '_>) -> bool {
    node.has_tag_name("text")
}
