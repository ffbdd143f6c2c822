//! Which uses that match only by name are plausible for a symbol.

use std::collections::{BTreeSet, HashMap};

use super::{Graph, Id, Kind, Language, Link, Use};

/// Names that the standard libraries use so much that a match says nothing.
const COMMON: &str = "add append clear clone close contains copy default delete drop emit end extend filter find fmt \
    format from get has id index insert into is_empty items iter join keys len length lock log map match name new next \
    on open parse path pop push read remove replace run send set size sort split start take test then toString \
    to_string type unwrap update value values write __init__ constructor Close Error Get Len Read Set String Write";

pub(super) struct Users<'a> {
    graph: &'a Graph,
    namesakes: HashMap<&'a str, usize>,
    common: BTreeSet<&'static str>,
    /// For each file, the other files that are known to use it.
    pub of_file: Vec<BTreeSet<Id>>,
}

/// Equal for symbols that have the same uses by name, which then need working out only once.
pub(super) type Likeness<'a> = (&'a str, bool, Language, bool, Option<Id>);

impl<'a> Users<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let (mut namesakes, mut of_file) = (HashMap::new(), vec![BTreeSet::new(); graph.files.len()]);
        for (symbol, uses) in graph.symbols.iter().zip(&graph.uses) {
            *namesakes.entry(symbol.name.as_str()).or_default() += 1;
            let users =
                uses.iter().filter(|Use(.., link)| *link != Link::Name).map(|Use(user, ..)| graph.symbols[*user].file);
            of_file[symbol.file].extend(users.filter(|file| *file != symbol.file));
        }
        Self { graph, namesakes, common: COMMON.split(' ').collect(), of_file }
    }

    /// None for what no code calls by its name.
    pub fn likeness(&self, id: Id, every: bool) -> Option<Likeness<'a>> {
        let (symbol, home) = (&self.graph.symbols[id], self.graph.file_of(id));
        let is_named = !matches!(symbol.kind, Kind::File | Kind::Test | Kind::Module);
        is_named.then_some((
            &symbol.name,
            symbol.owner.is_some(),
            home.language,
            home.is_product,
            (!every).then_some(symbol.file),
        ))
    }

    /// A name that many things have counts only in files that know the symbol's, unless `every` match is wanted.
    pub fn by_name(&self, id: Id, every: bool) -> Vec<Use> {
        let (graph, symbol, home) = (self.graph, &self.graph.symbols[id], self.graph.file_of(id));
        let is_common = self.common.contains(symbol.name.as_str());
        let is_telling = self.namesakes[symbol.name.as_str()] == 1 && !is_common;
        let as_member =
            symbol.owner.is_some() || home.language.is_dynamic() && is_telling && symbol.kind == Kind::Function;
        let keys =
            [as_member.then(|| format!(".{}", symbol.name)), symbol.owner.is_none().then(|| symbol.name.clone())];
        let (mut found, file_of) = (Vec::<Use>::new(), |Use(user, ..): &Use| graph.symbols[*user].file);
        for uses in keys.iter().flatten().filter_map(|key| graph.loose.get(key)) {
            if every || is_telling {
                found.extend(uses);
                continue;
            }
            for file in self.of_file[symbol.file].iter().take_while(|_| !is_common).chain([&symbol.file]) {
                let from = uses.partition_point(|own| file_of(own) < *file);
                found.extend(uses[from..].iter().take_while(|own| file_of(own) == *file));
            }
        }
        found.retain(|own| {
            let other = &graph.files[file_of(own)];
            other.language.family() == home.language.family() && (home.is_product || !other.is_product)
        });
        found
    }

    /// Whether what uses this user is reached too. An import alone runs nothing of what it names.
    pub fn passes_on(&self, used: Id, Use(user, _, link): Use) -> bool {
        let is_file = |id: Id| self.graph.symbols[id].kind == Kind::File;
        !is_file(user) || self.graph.file_of(user).language.is_dynamic() && (link != Link::Import || is_file(used))
    }
}
