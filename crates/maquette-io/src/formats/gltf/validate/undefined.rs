//! Finds the properties that glTF does not define, which writers carry along as they do extras.

use super::schema::material_member;
use super::shapes::{self, EXTENSIONS, Kind, Shape};
use crate::formats::gltf::names;
use crate::json::Value;

type Member<'v, 'a> = (&'v str, &'v Value<'a>);

/// Each member of an object in `root` that the object's schema lacks. Unknown extensions are not entered.
pub(crate) fn undefined_properties<'v, 'a>(root: &'v Value<'a>) -> Vec<Member<'v, 'a>> {
    let mut found = Vec::new();
    in_object(root, &shapes::ROOT, &mut found);
    found
}

fn in_object<'v, 'a>(object: &'v Value<'a>, shape: &Shape, found: &mut Vec<Member<'v, 'a>>) {
    let kind_of = |key: &str| shape.members.iter().find(|(known, _)| *known == key).map(|(_, kind)| *kind);
    in_members(object, shape.name, &kind_of, found);
}

fn in_members<'v, 'a>(
    object: &'v Value<'a>,
    holder: &str,
    kind_of: &dyn Fn(&str) -> Option<Kind>,
    found: &mut Vec<Member<'v, 'a>>,
) {
    for (key, member) in object.members() {
        match (kind_of(key), &**key) {
            (Some(Kind::Object(shape)), _) => in_object(member, shape, found),
            (Some(Kind::List(shape) | Kind::Table(shape)), _) => {
                member.items().iter().for_each(|item| in_object(item, shape, found));
            }
            (Some(_), _) | (_, "extras") => {}
            (_, "extensions") => {
                for (name, extension) in member.members() {
                    if let Some((.., shape)) = EXTENSIONS.iter().find(|(known, on, _)| known == name && *on == holder) {
                        in_object(extension, shape, found);
                    } else if holder == "material" && names::is_material_extension(name) {
                        in_members(extension, "extension", &|key| material_member(name, key, false), found);
                    }
                }
            }
            _ if member.is_some() => found.push((key, member)),
            _ => {}
        }
    }
}
