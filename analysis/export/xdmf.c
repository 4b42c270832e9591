/* XDMF 2: an XML file that describes points, whose arrays are in an HDF5 file beside it. */
#include "analysis/export/particles.h"
#include "core/files.h"

#include <string.h>

#define GROUP "tracers"

typedef struct {
    GString *xml;
    char *arrays; /* the file's name, escaped */
} description;

/* Write a field's array, and describe it within an element of the XML. */
static itr_status put(itr_particles_file *out, const description *text, bool geometry,
                      itr_field field, itr_error *err)
{
    if (field.first > 0)
        return itr_particles_put(out, field, err);
    if (geometry)
        g_string_append(text->xml, "      <Geometry GeometryType=\"XYZ\">\n");
    else
        g_string_append_printf(
            text->xml, "      <Attribute Name=\"%s\" AttributeType=\"%s\" Center=\"Node\">\n",
            field.name, field.columns ? "Vector" : "Scalar");
    g_string_append_printf(text->xml,
                           "        <DataItem Format=\"HDF\" NumberType=\"%s\" Precision=\"%zu\" "
                           "Dimensions=\"%zu%s\">%s:/" GROUP "/%s</DataItem>\n      </%s>\n",
                           field.type == ITR_INT64 ? "Int" : "Float", itr_value_bytes(field.type),
                           out->count, field.columns ? " 3" : "", text->arrays, field.name,
                           geometry ? "Geometry" : "Attribute");
    return itr_particles_put(out, field, err);
}

static itr_status put_column(itr_particles_file *out,
                             const itr_result_dataset *dataset G_GNUC_UNUSED,
                             int column G_GNUC_UNUSED, itr_field field, void *text, itr_error *err)
{
    return put(out, text, false, field, err);
}

itr_status itr_export_xdmf(const itr_export *what, const char *path, itr_error *err)
{
    g_autofree char *arrays = g_strconcat(path, ITR_XDMF_ARRAYS, NULL);
    g_autofree char *name = g_path_get_basename(arrays);
    if (strchr(name, ':') || !g_utf8_validate(name, -1, NULL))
        return itr_misuse(err, "%s: XDMF needs a name in UTF-8 without a colon", path);
    g_autofree char *escaped = g_markup_escape_text(name, -1);
    g_auto(itr_particles_file) out = {0};
    ITR_TRY(
        itr_particles_open(&out, what, (itr_particles_layout){0, SIZE_MAX, GROUP}, arrays, err));

    g_autoptr(GString) xml = g_string_new(NULL);
    g_string_printf(
        xml,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n  <Domain>\n"
        "    <Grid Name=\"tracers\" GridType=\"Uniform\">\n"
        "      <Time Value=\"%.17g\"/>\n"
        "      <Topology TopologyType=\"Polyvertex\" NumberOfElements=\"%zu\" "
        "NodesPerElement=\"1\"/>\n",
        what->result->time, out.count);
    description text = {xml, escaped};
    ITR_TRY(put(&out, &text, true, itr_particles_vectors("position", "cm", out.position), err));
    if (out.velocity)
        ITR_TRY(
            put(&out, &text, false, itr_particles_vectors("velocity", "cm/s", out.velocity), err));
    ITR_TRY(itr_particles_visit(&out, put_column, &text, err));
    g_string_append(xml, "    </Grid>\n  </Domain>\n</Xdmf>\n");
    ITR_TRY(itr_particles_commit(&out, err));
    return itr_file_write_text(path, xml->str, err);
}
