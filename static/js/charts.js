// Draws each [data-chart] from the Plotly figure in the JSON script that it names, in the site's own look.

const style = getComputedStyle(document.body);
const colour = (name) => style.getPropertyValue(name).trim();
const axis = { gridcolor: colour("--line"), zerolinecolor: colour("--edge"), automargin: true, fixedrange: true };
const template = {
  layout: {
    font: { family: style.fontFamily, size: 13, color: colour("--ink") },
    colorway: [colour("--accent"), "#b45f06", "#5f2bbd", "#55636e"],
    margin: { t: 10, r: 10, b: 40, l: 10 },
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
    xaxis: axis,
    yaxis: axis,
  },
};

export function draw(element, { data, layout }) {
  Plotly.react(element, data, { ...layout, template }, { displayModeBar: false, responsive: true });
}

for (const element of document.querySelectorAll("[data-chart]")) {
  draw(element, JSON.parse(document.getElementById(element.dataset.chart).textContent));
}
