// Finds the triangle that a ray meets, in compressed eight-wide BVHs (Ylitie, Karras and Laine 2017).

// Nodes, triangles, vertices and instances. A texture is not bound by the size of a storage buffer, and Mesa
// reads a storage texture faster than either a buffer or a sampled one. An address is the index of a texel, and zero stands for none.
@group(2) @binding(1) var shapes: texture_storage_2d<rgba32uint, read>;

const SHAPES_WIDTH = 8192u;
const NODE_TEXELS = 5u;
const TRIANGLE_TEXELS = 3u;
const INSTANCE_TEXELS = 7u;
// A corner's fourth word is the address of its vertex. The first corner's also has these flags.
const ADDRESS = 0x1fffffffu;
const SINGLE_SIDED = 0x80000000u;
const LETS_LIGHT_THROUGH = 0x40000000u;
const BOUNDS_VOLUME = 0x20000000u;
const FAR = 1e30;

struct Ray {
    origin: vec3f,
    direction: vec3f,
    reach: f32,
}

struct Hit {
    distance: f32,
    // Those of the second and the third corner.
    weights: vec2f,
    triangle: u32,
    instance: u32,
    flags: u32,
}

// The distance of the nearest back face that the last search culled.
var<private> nearest_culled: f32;
// The camera's direction, if it looks in through a culled face, as into a room or through a toon outline. Light then gets
// in the same way: rays pass the fronts of the single-sided triangles that the camera does not see.
var<private> cutaway: vec3f;

fn shape_words(address: u32) -> vec4u {
    return textureLoad(shapes, vec2u(address % SHAPES_WIDTH, address / SHAPES_WIDTH));
}

// The three rows of an affine transform, as the columns of a matrix that takes a row vector.
fn shape_transform(address: u32) -> mat3x4f {
    return mat3x4f(bitcast<vec4f>(shape_words(address)), bitcast<vec4f>(shape_words(address + 1u)), bitcast<vec4f>(shape_words(address + 2u)));
}

// The size of the numbers that a triangle is worked out with, which their rounding errors grow with.
fn magnitude(corners: mat3x3f) -> f32 {
    return max_component(abs(corners[0]) + abs(corners[1] - corners[0]) + abs(corners[2] - corners[0]));
}

// How far out a triangle is moved. Volumes swell a little, so that two that touch overlap, and a ray meets both.
fn swelling(flags: u32, corners: mat3x3f) -> f32 {
    return select(0.0, 4e-6 * magnitude(corners), (flags & BOUNDS_VOLUME) != 0u);
}

fn reciprocal(direction: vec3f) -> vec3f {
    let least = 1e-12 * max_component(abs(direction));
    return 1.0 / select(direction, vec3f(least), abs(direction) < vec3f(least));
}

fn bytes_of(word: u32) -> vec4u {
    return (vec4u(word) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u);
}

// The bits of those of four children whose boxes the ray meets: inner nodes from bit 24 up in the order of visiting,
// and below them the triangles. Each word of `near` and `far` has a byte for each child.
fn children_met(kinds: u32, near: vec3u, far: vec3u, scale: vec3f, offset: vec3f, reach: f32, octant: u32) -> u32 {
    let enters = max(
        max(vec4f(vec4i(bytes_of(near.x))) * scale.x + offset.x, vec4f(vec4i(bytes_of(near.y))) * scale.y + offset.y),
        max(vec4f(vec4i(bytes_of(near.z))) * scale.z + offset.z, vec4f(0.0)));
    let leaves = min(
        min(vec4f(vec4i(bytes_of(far.x))) * scale.x + offset.x, vec4f(vec4i(bytes_of(far.y))) * scale.y + offset.y),
        min(vec4f(vec4i(bytes_of(far.z))) * scale.z + offset.z, vec4f(reach)));
    let is_inner = ((kinds & (kinds << 1u)) >> 4u) & 0x01010101u;
    let places = bytes_of((kinds ^ (is_inner * octant)) & 0x1f1f1f1fu);
    let bits = select(vec4u(0u), bytes_of((kinds >> 5u) & 0x07070707u) << places, enters <= leaves * 1.000002);
    return bits.x | bits.y | bits.z | bits.w;
}

// The nearest hit. With `culls`, the backs of single-sided triangles are passed over. With `stops_early`, any triangle
// that lets no light through ends the search.
fn intersect(ray: Ray, culls: bool, stops_early: bool) -> Hit {
    var hit = Hit(ray.reach, vec2f(0.0), 0u, 0u, 0u);
    var origin = ray.origin;
    var direction = ray.direction;
    var inverse = reciprocal(direction);
    var looking = cutaway;
    nearest_culled = FAR;
    // The first child of a node, then a bit for each child that is still to visit and, in the lowest byte, for each
    // that is an inner node. The root is the only child of a node that does not exist.
    var nodes = vec2u(job.root, 0x80000000u);
    // The first item of a node, then a bit for each that is still to test.
    var items = vec2u(0u);
    var stack: array<vec2u, STACK>;
    var height = 0u;
#if INSTANCES
    var instance = 0u;
    var height_outside = 0u;
#endif
    loop {
        if items.y == 0u && nodes.y > 0xffffffu {
            let octant = select(4u, 0u, inverse.x < 0.0) | select(2u, 0u, inverse.y < 0.0) | select(1u, 0u, inverse.z < 0.0);
            // The exponent of a float is the place of the highest bit.
            let turn = (bitcast<u32>(f32(i32(nodes.y >> 24u))) >> 23u) - 127u;
            let node = nodes.x + NODE_TEXELS * countOneBits(nodes.y & ((1u << (turn ^ octant)) - 1u));
            nodes.y ^= 0x1000000u << turn;
            stack[height] = nodes;
            height += u32(nodes.y > 0xffffffu);

            let grid = shape_words(node);
            let links = shape_words(node + 1u);
            let x = shape_words(node + 2u);
            let y = shape_words(node + 3u);
            let z = shape_words(node + 4u);
            let scale = bitcast<vec3f>(bytes_of(grid.w).xyz << vec3u(23u)) * inverse;
            let offset = (bitcast<vec3f>(grid.xyz) - origin) * inverse;
            let backward = inverse < vec3f(0.0);
            let low = array(vec3u(x.x, y.x, z.x), vec3u(x.y, y.y, z.y));
            let high = array(vec3u(x.z, y.z, z.z), vec3u(x.w, y.w, z.w));
            let met = children_met(links.z, select(low[0], high[0], backward), select(high[0], low[0], backward), scale, offset, hit.distance, octant)
                | children_met(links.w, select(low[1], high[1], backward), select(high[1], low[1], backward), scale, offset, hit.distance, octant);
            nodes = vec2u(links.x, (met & 0xff000000u) | (grid.w >> 24u));
            items = vec2u(links.y, met & 0xffffffu);
        }
        if items.y != 0u {
            let item = (bitcast<u32>(f32(i32(items.y))) >> 23u) - 127u;
            items.y ^= 1u << item;
#if INSTANCES
            let address = items.x + item * select(TRIANGLE_TEXELS, INSTANCE_TEXELS, instance == 0u);
#else
            let address = items.x + item * TRIANGLE_TEXELS;
#endif
            let first = shape_words(address);
            let second = shape_words(address + 1u);
            let third = shape_words(address + 2u);
#if INSTANCES
            if instance == 0u {
                stack[height] = nodes;
                stack[height + 1u] = items;
                height += 2u;
                height_outside = height;
                instance = address;
                let shape_from_world = mat3x4f(bitcast<vec4f>(first), bitcast<vec4f>(second), bitcast<vec4f>(third));
                origin = vec4f(ray.origin, 1.0) * shape_from_world;
                direction = vec4f(ray.direction, 0.0) * shape_from_world;
                looking = vec4f(cutaway, 0.0) * shape_from_world;
                inverse = reciprocal(direction);
                nodes = vec2u(shape_words(address + 6u).x, 0x80000000u);
                items.y = 0u;
                continue;
            }
#endif
            // Two triangles that share an edge give it the same volume with opposite signs, so no ray passes between.
            let a = bitcast<vec3f>(first.xyz) - origin;
            let b = bitcast<vec3f>(second.xyz) - origin;
            let c = bitcast<vec3f>(third.xyz) - origin;
            let volumes = direction * mat3x3f(cross(c - b, c + b), cross(a - c, a + c), cross(b - a, b + a));
            let total = volumes.x + volumes.y + volumes.z;
#if MEDIA
            let corners = mat3x3f(bitcast<vec3f>(first.xyz), bitcast<vec3f>(second.xyz), bitcast<vec3f>(third.xyz));
            let normal = safe_normalize(cross(corners[1] - corners[0], corners[2] - corners[0]));
            let distance = (dot(a, normal) + swelling(first.w, corners)) / dot(direction, normal);
#else
            let normal = cross(b - a, c - a);
            let distance = dot(a, normal) / dot(direction, normal);
#endif
            let sees_front = min_component(volumes) >= 0.0;
            let is_met = (sees_front || max_component(volumes) <= 0.0) && total != 0.0 && distance > 0.0 && distance < hit.distance;
            let is_culled = first.w >= SINGLE_SIDED && select(culls, dot(normal, looking) > 0.0, sees_front);
            nearest_culled = select(nearest_culled, min(nearest_culled, distance), is_met && is_culled);
            if is_met && !is_culled {
                hit = Hit(distance, volumes.yz / total, address, 0u, first.w);
#if INSTANCES
                hit.instance = instance;
#endif
                if stops_early && (first.w & LETS_LIGHT_THROUGH) == 0u { break; }
            }
        }
        if items.y == 0u && nodes.y <= 0xffffffu {
            if height == 0u { break; }
            height--;
            nodes = stack[height];
#if INSTANCES
            if height + 1u == height_outside {
                items = nodes;
                height--;
                nodes = stack[height];
                height_outside = 0u;
                instance = 0u;
                origin = ray.origin;
                direction = ray.direction;
                looking = cutaway;
                inverse = reciprocal(direction);
            }
#endif
        }
    }
    return hit;
}
