'use strict';

const {Chart} = window;

// Names come from users' programs, so they reach the page only as text nodes or on a canvas.
const byId = (id) => document.getElementById(id);
const summary = JSON.parse(byId('summary').textContent);
const findings = JSON.parse(byId('findings').textContent);
const COLOURS = [
  '#d1495b', '#edae49', '#00798c', '#30638e', '#8e6c8a', '#66a182', '#e07a5f', '#7d8cc4', '#b5a642',
  '#a26769'
];
const ROW_HEIGHT = 20;
const PAGE_SIZE = 200;

function element(tag, text, className = '') {
  return Object.assign(document.createElement(tag), {textContent: text, className});
}

function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  const amount = Number((bytes / 1024 ** power).toFixed(power ? 1 : 0));
  return `${amount} ${['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'][power]}`;
}

function duration(seconds) {
  const [unit, scale] = seconds >= 7200 ? ['h', 1 / 3600] : seconds >= 1 ? ['s', 1] : ['ms', 1000];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

function shortened(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

function showSummary() {
  byId('verdict').textContent = summary.failed ? 'FAIL' : 'PASS';
  byId('verdict').classList.toggle('fails', summary.failed);
  byId('headline').textContent = summary.headline;
  byId('details').textContent = summary.details;
  byId('notes').append(...summary.notes.map((note) => element('p', `note: ${note}`)));
}

function showTimeline(profile) {
  const sites = profile.sites.filter((site) => site.levels);
  const rest = profile.used.map(
      (used, epoch) => sites.reduce((left, site) => left - site.levels[epoch], used));
  const area = (label, data, colour) =>
      ({label: label.length > 30 ? `…${label.slice(-29)}` : label, data, backgroundColor: colour, borderWidth: 0, stack: 'used'});
  const datasets = sites.map((site, index) => area(site.name, site.levels, COLOURS[index]));
  if (rest.some((bytes) => bytes > 0)) datasets.push(area('other sites', rest, '#b8c0c8'));
  datasets.forEach((dataset, index) => (dataset.fill = index ? '-1' : 'origin'));
  datasets.push({
    label: 'reserved (used and cached)',
    data: profile.reserved,
    borderColor: '#1f2328',
    backgroundColor: '#fff',
    borderWidth: 1.5,
    borderDash: [5, 3],
    stack: 'reserved'
  });

  byId('process').textContent =
      `pid ${profile.pid}, peak ${size(profile.peak_bytes)}; equal steps of the program's work`;
  new Chart(byId('timeline'), {
    type: 'line',
    data: {labels: [...profile.seconds.slice(0, -1).map(duration), 'report'], datasets},
    options: {
      elements: {point: {radius: 0}},
      interaction: {mode: 'index', intersect: false},
      scales: {
        x: {ticks: {maxTicksLimit: 12, maxRotation: 0}},
        y: {
          stacked: true,
          min: 0,
          ticks: {
            callback: size,
            stepSize: 2 ** Math.ceil(Math.log2(Math.max(...profile.reserved, 8) / 6))
          }
        },
      },
      plugins: {
        legend: {position: 'right', reverse: true, labels: {boxWidth: 12}},
        tooltip: {callbacks: {label: (item) => `${item.dataset.label}: ${size(item.raw)}`}},
      },
    },
  });
}

function treeOf(label, stacks) {
  const root = {label, bytes: 0, children: new Map()};
  for (const {path, bytes} of stacks) {
    let node = root;
    root.bytes += bytes;
    for (const frame of path) {
      if (!node.children.has(frame))
        node.children.set(frame, {label: frame, bytes: 0, children: new Map(), parent: node});
      node = node.children.get(frame);
      node.bytes += bytes;
    }
  }
  return root;
}

// Frames too narrow to see are drawn as one.
function layOut(node, start, depth, narrowest, bars) {
  bars.push({x: [start, start + node.bytes], y: String(depth), node});
  const children = [...node.children.values()].sort((a, b) => b.bytes - a.bytes);
  const narrow = children.filter((child) => child.bytes < narrowest);
  for (const child of children.slice(0, children.length - narrow.length)) {
    layOut(child, start, depth + 1, narrowest, bars);
    start += child.bytes;
  }
  const bytes = narrow.reduce((sum, child) => sum + child.bytes, 0);
  if (bytes)
    bars.push({
      x: [start, start + bytes],
      y: String(depth + 1),
      node: {label: `${narrow.length.toLocaleString('en')} smaller frames`, bytes}
    });
  return bars;
}

function flameColour({label, children}) {
  const hash = [...label].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 997, 7);
  return children ? `hsl(${12 + (hash % 38)}, 88%, ${68 + (hash % 11)}%)` : '#d5dbe1';
}

const barLabels = {
  id: 'barLabels',
  afterDatasetsDraw(chart) {
    const {ctx, data} = chart;
    Object.assign(ctx, {
      font: '12px system-ui, sans-serif',
      fillStyle: '#1f2328',
      textBaseline: 'middle',
      textAlign: 'left'
    });
    chart.getDatasetMeta(0).data.forEach((bar, index) => {
      const {label, bytes} = data.datasets[0].data[index].node;
      const room = Math.floor((bar.x - bar.base - 8) / 7);
      if (room > 3) ctx.fillText(shortened(`${label} (${size(bytes)})`, room), bar.base + 4, bar.y);
    });
  },
};

function showFlame(top) {
  const bars = layOut(top, 0, 0, top.bytes / 400, []);
  const rows = [...new Set(bars.map((bar) => bar.y))].sort((a, b) => a - b);
  const zoom = ({node}) => (node === top ? top.parent : node.children && node);
  const earlier = Chart.getChart(byId('flame'));
  if (earlier) earlier.destroy();
  byId('flame').parentNode.style.height = `${Math.max(rows.length, 3) * ROW_HEIGHT}px`;
  new Chart(byId('flame'), {
    type: 'bar',
    data: {
      labels: rows,
      datasets: [{
        data: bars,
        backgroundColor: bars.map((bar) => flameColour(bar.node)),
        borderColor: '#fff',
        borderWidth: 1,
        borderSkipped: false,
        barPercentage: 1,
        categoryPercentage: 1,
        grouped: false
      }]
    },
    options: {
      indexAxis: 'y',
      scales: {x: {display: false, min: 0, max: top.bytes}, y: {display: false}},
      plugins: {
        legend: {display: false},
        tooltip: {
          displayColors: false,
          callbacks: {
            title: ([item]) => shortened(item.raw.node.label, 140),
            label: (item) => size(item.raw.node.bytes)
          }
        },
      },
      onClick(event, [hit]) {
        const next = hit && zoom(bars[hit.index]);
        if (next) setTimeout(showFlame, 0, next);
      },
    },
    plugins: [barLabels],
  });
}

function showFlames(profile) {
  const ofKind = (kind) =>
      findings.filter((finding) => finding.kind === kind && !finding.suppressed);
  const atPeak = profile.sites.map((site) => ({path: site.path, bytes: site.peak_bytes}));
  const rest = atPeak.reduce((left, site) => left - site.bytes, profile.used_at_peak);
  if (rest > 0) atPeak.push({path: ['other sites'], bytes: rest});
  const trees = [
    treeOf('leaked', ofKind('leak')), treeOf('live', ofKind('live')), treeOf('at the peak', atPeak)
  ].filter((tree) => tree.bytes);
  for (const tree of trees) {
    const button = element('button', tree.label);
    button.onclick = () => {
      for (const other of byId('views').children)
        other.setAttribute('aria-pressed', other === button);
      showFlame(tree);
    };
    byId('views').append(button, ' ');
  }
  byId('flames').hidden = !trees.length;
  if (trees.length) byId('views').firstChild.click();
}

function entryFor(finding, index) {
  const entry = Object.assign(document.createElement('details'), {open: index < 2});
  const title = element('summary', finding.line.slice(finding.kind.length + 2));
  const text = element('pre', '');
  title.prepend(element(
      'span', finding.suppressed ? `suppressed ${finding.kind}` : finding.kind,
      finding.fails ? 'tag fails' : 'tag'));
  text.append(...finding.text.split('\n').slice(1, -1).map(
      (line) => element(line.startsWith('  >') ? 'mark' : 'span', `${line}\n`)));
  entry.append(title, ...(text.firstChild ? [text] : []));
  return entry;
}

function showFindings(limit = PAGE_SIZE) {
  const words = byId('search').value.toLowerCase().split(/\s+/);
  const kind = byId('kind').value;
  const matching = findings.filter(
      (finding) => (!kind || finding.kind === kind) &&
          words.every((word) => finding.searched.includes(word)));
  byId('list').replaceChildren(...matching.slice(0, limit).map(entryFor));
  byId('count').textContent =
      `${matching.length.toLocaleString('en')} of ${findings.length.toLocaleString('en')}`;
  byId('more').hidden = matching.length <= limit;
  byId('more').onclick = () => showFindings(limit * 2);
}

showSummary();
for (const finding of findings)
  finding.searched = [finding.text, ...finding.path].join('\n').toLowerCase();
byId('kind').append(
    ...[...new Set(findings.map((finding) => finding.kind))].map((kind) => new Option(kind)));
byId('search').oninput = byId('kind').onchange = () => showFindings();
showFindings();

if (Chart) {
  Object.assign(Chart.defaults, {animation: false, maintainAspectRatio: false});
  const profile = summary.profile || {sites: [], used_at_peak: 0};
  byId('time').hidden = !profile.sites.length;
  if (!byId('time').hidden) showTimeline(profile);
  showFlames(profile);
} else {
  byId('time').hidden = byId('flames').hidden = true;
  byId('notes').append(
      element('p', 'note: this gpuleak was built without Chart.js, so there are no charts'));
}
