"use strict";
// The score explorer. Users' text reaches the page only as text nodes, never as markup.
(() => {
  const data = JSON.parse(document.getElementById("explorer-data").textContent);
  const target = document.getElementById("explorer-plot");
  const [across, up, colour] = ["x", "y", "colour"].map((name) =>
    document.getElementById(`explorer-${name}`),
  );
  const everyRow = data.ids.map((_, row) => row);
  const GAP_COLOUR = "#bbbbbb";
  const MOST_HOVERED = 5;

  function offer(select, names, chosen) {
    select.append(...names.map((name) => new Option(name)));
    select.selectedIndex = chosen;
    select.addEventListener("change", redraw);
  }

  function tooltip(row, colouring) {
    const box = document.createElement("div");
    box.className = "hovered";
    box.style.whiteSpace = "pre-wrap";
    box.append(Object.assign(document.createElement("b"), { textContent: data.ids[row] }));
    if (colouring) {
      const value = colouring.values[row];
      const shown = value === null ? "no value" : (colouring.levels?.[value] ?? value);
      box.append(`\n${colouring.name}: ${shown}`);
    }
    return box;
  }

  function addGroups(plot, scatter, { levels, values }) {
    const { colours, markers } = data;
    const items = [...levels.keys(), null].flatMap((level) => {
      const rows = everyRow.filter((row) => values[row] === level);
      if (rows.length === 0) return [];
      const look =
        level === null
          ? { color: GAP_COLOUR }
          : { color: colours[level % colours.length], marker: markers[level % markers.length] };
      const label = { value: levels[level] ?? "no value" };
      return [new Bokeh.LegendItem({ label, renderers: [scatter(rows, look)] })];
    });
    const room = target.clientWidth - 90;
    const longest = Math.max(...items.map((item) => item.label.value.length));
    const ncols = Math.max(1, Math.min(items.length, Math.floor(room / (8 * longest + 45))));
    const wrapping = `.bk-label { max-width: ${room - 50}px; white-space: pre-wrap;
      overflow-wrap: anywhere; }`;
    const style = { border_line_color: null, margin: 0, padding: 0, stylesheets: [wrapping] };
    const legend = { items, ncols, location: "top_left", click_policy: "hide", ...style };
    plot.add_layout(new Bokeh.Legend(legend), "below");
  }

  function addGradient(plot, scatter, { values }) {
    const known = everyRow.filter((row) => values[row] !== null);
    const numbers = known.map((row) => values[row]);
    const color_mapper = new Bokeh.LinearColorMapper({
      palette: Bokeh.Palettes.viridis(256),
      low: Math.min(...numbers),
      high: Math.max(...numbers),
    });
    scatter(everyRow.filter((row) => values[row] === null), { color: GAP_COLOUR });
    scatter(known, { color: { field: "value", transform: color_mapper } });
    plot.add_layout(new Bokeh.ColorBar({ color_mapper, height: 12 }), "below");
  }

  function newPlot() {
    const [x, y] = [across, up].map((select) => data.axes[select.selectedIndex]);
    const colouring = data.colourings[colour.selectedIndex - 1];
    const match_aspect = x.space === y.space;
    const zoom = new Bokeh.BoxZoomTool({ match_aspect });
    const plot = Bokeh.Plotting.figure({
      x_axis_label: x.label,
      y_axis_label: y.label,
      match_aspect,
      sizing_mode: "stretch_width",
      frame_height: Math.min(440, Math.round(0.8 * target.clientWidth)),
      tools: [zoom, "pan", "reset"],
      toolbar_location: "above",
    });
    plot.toolbar.logo = null;
    // On a phone, a finger on the plot must still scroll the page.
    plot.toolbar.active_drag = matchMedia("(pointer: coarse)").matches ? null : zoom;
    plot.axis.axis_label_text_font_style = "normal";

    const crowded = everyRow.length > 1000;
    const scatter = (rows, look) => {
      const pick = (values) => rows.map((row) => values[row]);
      const columns = { row: rows, x: pick(x.values), y: pick(y.values) };
      if (colouring) columns.value = pick(colouring.values);
      const source = new Bokeh.ColumnDataSource({ data: columns });
      const size = { size: crowded ? 4 : 8, alpha: crowded ? 0.5 : 0.8 };
      return plot.scatter({ field: "x" }, { field: "y" }, { source, ...size, ...look });
    };
    if (!colouring) scatter(everyRow, { color: data.colours[0] });
    else (colouring.levels ? addGroups : addGradient)(plot, scatter, colouring);

    const tooltips = (source, { index }) => tooltip(source.data.row[index], colouring);
    plot.add_tools(new Bokeh.HoverTool({ tooltips, limit: MOST_HOVERED, visible: false }));
    return plot;
  }

  let shown = Promise.resolve(null);
  function redraw() {
    target.ariaBusy = "true";
    // Holding the height keeps the page from jumping while one plot replaces another.
    target.style.minHeight = `${target.offsetHeight}px`;
    shown = shown.then(async (old) => {
      old?.remove();
      old?.model.document.clear();
      const view = await Bokeh.Plotting.show(newPlot(), target);
      await view.ready;
      target.style.minHeight = "";
      target.ariaBusy = "false";
      return view;
    });
  }

  const labels = data.axes.map((axis) => axis.label);
  offer(across, labels, 0);
  offer(up, labels, 1);
  offer(colour, ["none", ...data.colourings.map(({ name }) => name)], data.colouring + 1);
  redraw();
})();
