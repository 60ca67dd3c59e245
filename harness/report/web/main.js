// Draws the result, by the first of these members that it has. Any other stays as its text.

const VIEWS = {
    gate: gateView,
    crossovers: sweepView,
    tuned: tuneView,
    accuracy: validateView,
    validation: campaignView,
    branches: explainView,
    results: compareView,
};

const result = JSON.parse(document.getElementById('data').textContent);
const kind = Object.keys(VIEWS).find(member => member in result);
if (kind) {
    fill(document.querySelector('main'), {}, VIEWS[kind](result));
    document.title = 'wavecost: ' + document.querySelector('h1').textContent;
    document.getElementById('text').open = false;
}
