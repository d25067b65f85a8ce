//! What companies are made from. Everyone and everything here is fictional.

pub const COMPANIES: &[&str] = &[
    "larkfield",
    "quillstone",
    "brightmoor",
    "fernhollow",
    "copperleaf",
    "tidewick",
    "oakhurst",
    "windlass",
    "pebblebrook",
    "foxglove",
    "greywharf",
    "hollybank",
    "kestrelworks",
    "juniperlane",
];

pub const STAFF_FIRST_NAMES: &[&str] = &[
    "Abena", "Anders", "Beatriz", "Bogdan", "Callum", "Chiara", "Darius", "Delphine", "Emeka",
    "Esther", "Farid", "Freya", "Gideon", "Greta", "Hamza", "Helga", "Idris", "Imogen", "Jasper",
    "Joanna", "Kenji", "Keziah", "Lorenzo", "Lucia", "Malik", "Marisol", "Niamh", "Nikhil",
    "Odette", "Oskar", "Paloma", "Pedro", "Priya", "Quentin", "Rafael", "Rhiannon", "Selin",
    "Soren", "Tariq", "Thandi", "Ulrich", "Uma", "Valeria", "Viktor", "Wanjiru", "Wendell",
    "Ximena", "Yasmin", "Yusuf", "Zofia", "Bao", "Matteo", "Ingrid", "Tomasz", "Noor", "Hugo",
    "Signe", "Kwame", "Mirela", "Ravi",
];

pub const STAFF_SURNAMES: &[&str] = &[
    "Abara",
    "Bergstrom",
    "Bianchi",
    "Castellano",
    "Chaudhry",
    "Dahl",
    "Demir",
    "Eze",
    "Ferreira",
    "Fontaine",
    "Gallagher",
    "Haddad",
    "Horvat",
    "Ibarra",
    "Iyer",
    "Jansen",
    "Kovacs",
    "Kuznetsov",
    "Laurent",
    "Lindgren",
    "Mbeki",
    "Moreau",
    "Nakamura",
    "Novak",
    "Obuya",
    "Oyelaran",
    "Pereira",
    "Quigley",
    "Rahman",
    "Rossi",
    "Sandoval",
    "Sokolov",
    "Takeda",
    "Tran",
    "Underhill",
    "Vasquez",
    "Weiss",
    "Whitlock",
    "Yilmaz",
    "Zielinski",
];

pub const CUSTOMER_FIRST_NAMES: &[&str] = &[
    "Adele", "Barnaby", "Celeste", "Desmond", "Edith", "Felix", "Gwen", "Harvey", "Iris", "Jerome",
    "Kirsten", "Lionel", "Maeve", "Nolan", "Opal", "Percy", "Renata", "Stuart", "Tabitha",
    "Vernon", "Willa", "Yvette", "Conrad", "Daphne", "Marcus", "Phoebe", "Rupert", "Simone",
    "Trevor", "Bridget",
];

pub const CUSTOMER_SURNAMES: &[&str] = &[
    "Ashworth",
    "Blackwood",
    "Calloway",
    "Donovan",
    "Ellery",
    "Fairbanks",
    "Garrity",
    "Hollis",
    "Ingram",
    "Jessop",
    "Kendrick",
    "Lockhart",
    "Mercer",
    "Norwood",
    "Ormsby",
    "Prescott",
    "Radcliffe",
    "Sinclair",
    "Thackeray",
    "Upton",
    "Vickers",
    "Winslow",
    "Yardley",
    "Pemberton",
    "Redfern",
    "Tennant",
];

/// Pairs of surnames in which a search for the first also finds the second.
pub const SIMILAR_SURNAMES: &[[&str; 2]] = &[
    ["Marsh", "Marshall"],
    ["Hart", "Hartley"],
    ["Brook", "Brookes"],
    ["West", "Weston"],
    ["Field", "Fielding"],
];

pub const FIRM_STARTS: &[&str] =
    &["amber", "north", "cedar", "delta", "harbor", "summit", "maple", "granite"];
pub const FIRM_ENDS: &[&str] =
    &["freight", "dental", "foods", "legal", "textiles", "travel", "print", "clinics"];

pub const CUSTOMER_NOTES: &[&str] = &[
    "Sent the price list.",
    "Left a voicemail.",
    "Walked them through a trial.",
    "Asked us to check back later.",
];

/// The titles of meetings. None is a part of another, in any letter case, so a search for one finds no other.
pub const EVENT_NAMES: &[&str] = &[
    "Quarterly Forecast Review",
    "Vendor Contract Renewal",
    "Accessibility Audit Readout",
    "Hiring Panel Debrief",
    "Incident Postmortem",
    "Pricing Committee",
    "Architecture Board",
    "Customer Advisory Call",
    "Release Readiness Check",
    "Brand Refresh Kickoff",
    "Privacy Impact Assessment",
    "Partner Pipeline Review",
    "Office Move Briefing",
    "Support Escalation Forum",
    "Capacity Forecast Workshop",
    "Usability Findings Session",
    "Procurement Sign-off",
    "Benefits Enrollment Briefing",
    "Disaster Recovery Drill",
    "Trade Show Logistics",
    "Mentoring Circle",
    "Localization Kickoff",
    "Investor Letter Review",
    "Churn Deep Dive",
    "coffee chat",
    "backlog tidy-up",
    "pairing session",
    "demo dry run",
    "bug triage",
    "design crit",
    "expenses walkthrough",
    "whiteboard hour",
    "handover chat",
    "copy read-through",
    "estimate huddle",
    "slide polish",
    "interview prep",
    "metrics look-back",
    "holiday cover plan",
    "newsletter brainstorm",
    "laptop swap",
    "career chat",
    "inbox clean-up",
    "docs sweep",
    "lunch and learn",
    "wireframe feedback",
    "goal setting",
    "ticket shuffle",
];

/// What the names of each board's tasks are made from: five patterns, and six things to put in them.
pub const TASK_NAME_PARTS: [([&str; 5], [&str; 6]); 3] = [
    (
        [
            "Add rate limits to the {}",
            "Speed up the {}",
            "Write load tests for the {}",
            "Patch the retry logic in the {}",
            "Set up alerts for the {}",
        ],
        [
            "billing service",
            "search indexer",
            "export worker",
            "audit log",
            "webhook relay",
            "invoice queue",
        ],
    ),
    (
        [
            "Make the {} keyboard friendly",
            "Add a dark theme to the {}",
            "Cut the load time of the {}",
            "Show clearer errors on the {}",
            "Translate the {}",
        ],
        [
            "checkout page",
            "settings screen",
            "order history",
            "sign-up form",
            "help center",
            "pricing table",
        ],
    ),
    (
        [
            "Sketch a new {}",
            "Pick colors for the {}",
            "Run a user test on the {}",
            "Redraw the icons in the {}",
            "Write guidelines for the {}",
        ],
        [
            "welcome tour",
            "mobile menu",
            "receipt template",
            "product brochure",
            "status page",
            "booking flow",
        ],
    ),
];

pub const GREETINGS: &[&str] = &["Hi {},", "Hello {},", "Morning {},", "{},"];
pub const CLOSINGS: &[&str] = &["Thanks,", "Talk soon,", "Many thanks,", "All the best,"];

pub const EVENT_SUBJECT: &str = "About the {}";
pub const EVENT_LINES: &[&str] = &[
    "Could you look over my notes before the {}? They are in the shared folder.",
    "I may be five minutes late to the {}. Please start without me.",
    "The room for the {} has changed. We are on the second floor now.",
    "Is there anything you want on the agenda for the {}? I am collecting items today.",
    "I wrote up what we agreed at the last {}. Shout if I missed something.",
    "Two more people have asked to join the {}. Do you mind if I add them?",
    "I left the printouts on your desk. No need to read them all beforehand.",
];

pub const TASK_SUBJECT: &str = "Status: {}";
pub const TASK_LINES: &[&str] = &[
    "I made a start on '{}' and it is bigger than we guessed. Can we talk about scope?",
    "'{}' is waiting on an answer from the vendor. I will chase them again.",
    "A first pass at '{}' is ready. I would value a second pair of eyes.",
    "Who should sign off on '{}' once it is finished? The ticket does not say.",
];

/// Paragraphs that pad some mails. Each has one spelling mistake on purpose.
pub const ASIDES: &[&str] = &[
    "On another note, the kitchen on our floor is closed while they replace the pipes. Facilities say it will take about a week, and that we are welcome to use the one downstairs in the meantime. They have definately said that before, so I would bring a flask.",
    "Separately, I am putting together a team for the charity run in the spring. No training is expected and walking is fine. The company matches whatever we raise, and everyone who finishes will recieve a truly hideous T-shirt.",
    "Also, my train line has engineering works all next month, so I will be working from home more than usual. My calender shows which days. I am always happy to come in if something really needs to happen in person.",
];
