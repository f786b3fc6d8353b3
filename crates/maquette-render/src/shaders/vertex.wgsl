// Morphs, skins and transforms a vertex. Colour, shadow and surface passes all use it, so they cannot disagree.

struct Varyings {
    @builtin(position) clip: vec4f,
#if WORLD_POSITION
    @location(0) position: vec3f,
#endif
#if NORMAL
    @location(1) normal: vec3f,
#endif
#if TANGENT
    @location(2) tangent: vec4f,
#endif
#if COLOR
    @location(3) color: vec4f,
#endif
#if PLACEMENT_ID
    @location(4) @interpolate(flat, either) placement: u32,
#endif
#if VOLUME
    @location(5) scale: vec3f,
#endif
#if SHOW_WEIGHTS
    @location(6) joint_color: vec3f,
#endif
#paste uv_varyings
}

#if DELTAS
// The model's morph targets, and its sets of joints beyond the first.
@group(3) @binding(0) var delta_table: texture_2d<u32>;

fn delta(index: u32) -> vec4f {
    return bitcast<vec4f>(textureLoad(delta_table, table_place(index), 0));
}

#if SPARSE_MORPH
const SPARSE_BIT = 0x80000000u;

// A binary search of a sparse block: a count, and then each stored delta with its vertex index.
fn sparse_delta(block: u32, vertex: u32) -> vec3f {
    var low = block + 1u;
    var high = low + textureLoad(delta_table, table_place(block), 0).x;
    while low < high {
        let middle = (low + high) / 2u;
        let entry = textureLoad(delta_table, table_place(middle), 0);
        if entry.w == vertex {
            return bitcast<vec3f>(entry.xyz);
        }
        if entry.w < vertex {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return vec3f(0.0);
}
#endif

// Texel 0 is zero, and stands for all vertices of a target that leaves an attribute alone.
fn morph_delta(first: u32, vertex: u32) -> vec3f {
#if SPARSE_MORPH
    if first >= SPARSE_BIT {
        return sparse_delta(first - SPARSE_BIT, vertex);
    }
#endif
    return delta(select(first + vertex, 0u, first == 0u)).xyz;
}
#endif

// An affine matrix is stored as three rows, which are this type's columns: a point multiplies it from the left.
fn frame_matrix(first: u32) -> mat3x4f {
    return mat3x4f(frame_floats(first), frame_floats(first + 1u), frame_floats(first + 2u));
}

#if SKIN
// A weight for a joint that the skin lacks counts for nothing.
fn usable_weights(joints: vec4u, weights: vec4f, joint_count: u32) -> vec4f {
    return select(vec4f(0.0), weights, (joints < vec4u(joint_count)) & (weights > vec4f(0.0)));
}

fn weighted_joints(palette: u32, joint_count: u32, joints: vec4u, weights: vec4f) -> mat3x4f {
    let first = palette + 3u * min(joints, vec4u(joint_count));
    var sum = frame_matrix(first.x) * weights.x + frame_matrix(first.y) * weights.y;
    // Most vertices have one or two joints, and the fetches are most of a vertex's time.
    if weights.z + weights.w > 0.0 {
        sum += frame_matrix(first.z) * weights.z + frame_matrix(first.w) * weights.w;
    }
    return sum;
}
#endif

#if DUAL_QUATERNION
// The same steps as on the CPU, in `dual_quaternion.rs`. The columns are the real part, the dual part and the scale.
fn dual_quaternion(rows: mat3x4f) -> mat3x4f {
    let m = transpose(rows);
    let scale = vec3f(length(m[0]) * select(1.0, -1.0, dot(cross(m[0], m[1]), m[2]) < 0.0), length(m[1]), length(m[2]));
    let x = safe_normalize(m[0] * sign(scale.x));
    let z = safe_normalize(cross(x, m[1]));
    let y = cross(z, x);
    // Each column is the quaternion times one of its components, so the one with the largest is precise.
    let products = mat4x4f(
        1.0 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y,
        x.y + y.x, 1.0 - x.x + y.y - z.z, y.z + z.y, z.x - x.z,
        x.z + z.x, y.z + z.y, 1.0 - x.x - y.y + z.z, x.y - y.x,
        y.z - z.y, z.x - x.z, x.y - y.x, 1.0 + x.x + y.y + z.z);
    var real = products[3];
    real = select(real, products[0], products[0].x > 1.0);
    real = select(real, products[1], products[1].y > 1.0);
    real = normalize(select(real, products[2], products[2].z > 1.0));
    return mat3x4f(real, 0.5 * vec4f(real.w * m[3] + cross(m[3], real.xyz), -dot(m[3], real.xyz)), vec4f(scale, 0.0));
}

fn add_dual_quaternions(before: mat3x4f, deformation: vec4u, joints: vec4u, weights: vec4f) -> mat3x4f {
    var sum = before;
    for (var lane = 0; lane < 4; lane++) {
        let joint = dual_quaternion(frame_matrix(deformation.x + 3u * min(joints[lane], deformation.y)));
        let weight = select(weights[lane], -weights[lane], dot(sum[0], joint[0]) < 0.0);
        sum += mat3x4f(joint[0] * weight, joint[1] * weight, joint[2] * weights[lane]);
    }
    return sum;
}

fn dual_quaternion_rows(sum: mat3x4f) -> mat3x4f {
    let q = normalize(sum[0]);
    let dual = sum[1] / length(sum[0]);
    let skew = mat3x3f(0.0, q.z, -q.y, -q.z, 0.0, q.x, q.y, -q.x, 0.0);
    let r = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0) + 2.0 * (q.w * skew + skew * skew);
    let translation = 2.0 * (q.w * dual.xyz - dual.w * q.xyz + cross(q.xyz, dual.xyz));
    return transpose(mat4x3f(r[0] * sum[2].x, r[1] * sum[2].y, r[2] * sum[2].z, translation));
}
#endif

@vertex
fn vertex(in: Vertex) -> Varyings {
#if POOLED
    let placement = in.placement + in.member;
#else
    let placement = in.placement & 0xffffffu;
#endif
    var out: Varyings;
    var position = vec3f(in.position.xyz);
#if NORMAL
    var normal = vec3f(in.normal.xyz);
#endif
#if TANGENT
    var tangent = vec4f(in.tangent);
#endif

#if COLOR
#if COLOR_ALPHA
    out.color = vec4f(in.color);
#else
    out.color = vec4f(vec3f(in.color.rgb), 1.0);
#endif
#endif
#paste uv_copies

#if DEFORMED
    // The first joint matrix, the number of joints, the first texel of the deformer, and the texels of its targets.
    let deformation = frame_integers(4u * placement + 3u);
#endif
#if MORPH
    for (var index = 1u; index <= deformation.w; index++) {
        let morph = frame_integers(deformation.z + index);
        let weight = bitcast<f32>(morph.w);
        position += weight * morph_delta(morph.x, in.index);
#if NORMAL
        normal += weight * morph_delta(morph.y, in.index);
#endif
#if TANGENT
        tangent += vec4f(weight * morph_delta(morph.z, in.index), 0.0);
#endif
#if MORPH_PAINT
        index++;
        let paint = frame_integers(deformation.z + index);
#if COLOR
        out.color += weight * delta(select(paint.w + in.index, 0u, paint.w == 0u));
#endif
#paste uv_morphs
#endif
    }
#if MORPH_PAINT
#if COLOR
    out.color = saturate(out.color);
#endif
#endif
#endif

#if SKIN
    var joints = vec4u(in.joints);
    var weights = usable_weights(joints, vec4f(in.weights), deformation.y);
    var total = dot(weights, vec4f(1.0));
    // With no weight at all, a vertex follows the matrix after the last joint, which is its node's.
    if total == 0.0 {
        joints.x = deformation.y;
        weights.x = 1e-12;
        total = 1e-12;
    }
    var rows = weighted_joints(deformation.x, deformation.y, joints, weights);
#if DUAL_QUATERNION
    var dual = add_dual_quaternions(mat3x4f(), deformation, joints, weights);
#endif
#if MORE_JOINTS
    let more = frame_integers(deformation.z);
    for (var group = 0u; group < more.y; group++) {
        let first = more.x + 2u * (in.index * more.y + group);
        let more_joints = vec4u(delta(first));
        let more_weights = usable_weights(more_joints, delta(first + 1u), deformation.y);
        rows += weighted_joints(deformation.x, deformation.y, more_joints, more_weights);
        total += dot(more_weights, vec4f(1.0));
#if DUAL_QUATERNION
        dual = add_dual_quaternions(dual, deformation, more_joints, more_weights);
#endif
    }
#endif
    rows *= 1.0 / total;
#if DUAL_QUATERNION
    rows += (dual_quaternion_rows(dual * (1.0 / total)) - rows) * saturate(f32(in.dual_share.x));
#endif
#if SHOW_WEIGHTS
    let hues = vec4f(joints) * 2.4;
    let shares = weights / dot(weights, vec4f(1.0));
    out.joint_color = 0.5 + 0.5 * vec3f(dot(cos(hues), shares), dot(cos(hues + 2.1), shares), dot(cos(hues + 4.2), shares));
#endif
#else
    let rows = frame_matrix(4u * placement);
#endif

    let world = vec4f(position, 1.0) * rows;
    out.clip = this_pass.clip_from_world * vec4f(world, 1.0);
#if POINTS
    // A point is one pixel on every back end. A larger one is drawn once for each of its pixels, whose signed offsets
    // are in the top byte.
    let nudge = bitcast<vec2i>(vec2u(in.placement << 4u, in.placement)) >> vec2u(28u);
    out.clip += vec4f(vec2f(nudge) * this_pass.pixel * out.clip.w, 0.0, 0.0);
#endif
#if WORLD_POSITION
    out.position = world;
#endif
#if NORMAL
    // The cofactors are the inverse transpose times the determinant, and exist even where a scale is zero.
    let cofactors = mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    let handedness = select(1.0, -1.0, dot(rows[0].xyz, cofactors[0]) < 0.0);
    out.normal = safe_normalize(normal * cofactors) * handedness;
#endif
#if TANGENT
    out.tangent = vec4f(safe_normalize(vec4f(tangent.xyz, 0.0) * rows), select(handedness, -handedness, tangent.w < 0.0));
#endif
#if PLACEMENT_ID
    out.placement = placement;
#endif
#if VOLUME
    out.scale = vec3f(length(rows[0].xyz), length(rows[1].xyz), length(rows[2].xyz));
#endif
    return out;
}
