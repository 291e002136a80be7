import django.db.models.deletion
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('annotation', '0002_audit_purpose'),
        ('corpora', '0004_withholding'),
        ('projects', '0002_governed_since'),
        ('releases', '0002_withhold_opt_outs'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='AuditResult',
            fields=[
                ('release', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='releases.release')),
                ('basis', models.CharField(max_length=64)),
                ('data', models.JSONField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='AuditSample',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('number', models.PositiveIntegerField()),
                ('look', models.PositiveIntegerField(help_text='1, or more where earlier samples could have passed these notes.')),
                ('cap', models.PositiveIntegerField(help_text='The most notes of one patient.')),
                ('patient_count', models.PositiveIntegerField()),
                ('note_count', models.PositiveIntegerField()),
                ('wanted', models.FloatField(help_text='The bound on patients with a leak that it was sized for.')),
                ('wanted_leak_rate', models.FloatField(null=True)),
                ('sizes', models.JSONField(help_text="The release's patients: pairs of a number of notes and how many have it.")),
                ('kinds', models.JSONField(help_text="Each label's kind when it was drawn.")),
                ('trained_patients', models.PositiveIntegerField(help_text="Those whom the release's tagger learnt from.")),
                ('unnamed_patients', models.PositiveIntegerField(help_text='Notes with no patient, each counted as one.')),
                ('finished_at', models.DateTimeField(null=True)),
                ('bias', models.CharField(blank=True, choices=[('sighted', 'most of its notes went to people who had seen spans on them, so it was not blind'), ('careless', 'its annotators left untagged most of what the release was sure of')], max_length=16)),
                ('spent_on', models.CharField(blank=True, choices=[('training', 'Used for training'), ('fixing', 'Used for fixes')], help_text='Its first use.', max_length=16)),
                ('batch', models.OneToOneField(on_delete=django.db.models.deletion.RESTRICT, related_name='sample', to='annotation.batch')),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='audit_samples', to='projects.project')),
                ('release', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='releases.release')),
                ('training_batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.batch')),
            ],
            options={
                'ordering': ['number'],
            },
        ),
        migrations.CreateModel(
            name='PolicyChange',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('number', models.PositiveIntegerField(help_text="Counts the project's edits, from 1.")),
                ('key', models.CharField(choices=[('internal', 'Internal'), ('partner', 'Partner under agreement'), ('public', 'Public')], max_length=16)),
                ('version', models.PositiveSmallIntegerField(default=1, help_text='Of the format of `data`.')),
                ('data', models.JSONField()),
                ('changes', models.JSONField(help_text='What it changed, in sentences.')),
                ('reason', models.TextField()),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='policy_changes', to='projects.project')),
            ],
            options={
                'ordering': ['-number'],
            },
        ),
        migrations.CreateModel(
            name='Recipient',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('name', models.CharField(max_length=200)),
                ('contact', models.CharField(blank=True, help_text='Who answers for the data, and where.', max_length=300)),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='recipients', to='projects.project')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Request',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('content', models.CharField(choices=[('release', 'Releases'), ('synthetic', 'Private synthetic notes'), ('study', 'Studies shown to external readers'), ('model', 'Models and site rules'), ('originals', 'Originals, gold, and synthetic notes with no guarantee'), ('answer-key', 'Answer keys'), ('crosswalk', 'Crosswalks'), ('key', "The project's key")], max_length=16)),
                ('subject_type', models.CharField(max_length=64)),
                ('subject_id', models.UUIDField(db_index=True)),
                ('subject_name', models.CharField(help_text='As it was called when it was asked for.', max_length=500)),
                ('version_hash', models.CharField(max_length=64)),
                ('purpose', models.TextField()),
                ('tier', models.CharField(choices=[('internal', 'Internal'), ('partner', 'Partner under agreement'), ('public', 'Public')], max_length=16)),
                ('basis', models.CharField(choices=[('safe-harbor', 'Safe Harbor'), ('expert-determination', 'Expert Determination'), ('limited-data-set', 'Limited data set'), ('identifiable', 'Not de-identified')], max_length=32)),
                ('irb_number', models.CharField(blank=True, max_length=100)),
                ('agreement_name', models.CharField(blank=True, max_length=200)),
                ('agreement_sha256', models.CharField(blank=True, max_length=64)),
                ('state', models.CharField(choices=[('waiting', 'Waiting for an officer'), ('returned', 'Changes asked for'), ('approved', 'Approved'), ('rejected', 'Rejected'), ('withdrawn', 'Withdrawn'), ('revoked', 'Revoked')], default='waiting', max_length=16)),
                ('revision', models.PositiveIntegerField(default=1, help_text='Counts its submissions.')),
                ('frozen_dossier', models.JSONField(help_text='The evidence as it stood, for a corpus that has any.', null=True)),
                ('frozen_verdict', models.JSONField(help_text='The tier as it stood, and what it made of the evidence.', null=True)),
                ('expires_at', models.DateTimeField(help_text="The end of an approval's term.", null=True)),
                ('corpus', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='corpora.corpus')),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('layer', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='corpora.layer')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='requests', to='projects.project')),
                ('recipient', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='requests', to='oversight.recipient')),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.CreateModel(
            name='Decision',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('kind', models.CharField(choices=[('submit', 'Asked'), ('resubmit', 'Amended'), ('withdraw', 'Withdrew'), ('approve', 'Approved'), ('reject', 'Rejected'), ('return', 'Asked for changes'), ('revoke', 'Revoked')], max_length=16)),
                ('reason', models.TextField(blank=True, help_text='For an amendment, what it changed.')),
                ('justification', models.TextField(blank=True, help_text='Why an exception to the policy was made.')),
                ('exceptions', models.JSONField(default=list, help_text='The points of the policy that it overrode, in sentences.')),
                ('version_hash', models.CharField(max_length=64)),
                ('evidence_hash', models.CharField(blank=True, help_text='Of all that the officer was shown.', max_length=64)),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('request', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='decisions', to='oversight.request')),
            ],
            options={
                'ordering': ['created_at'],
            },
        ),
        migrations.CreateModel(
            name='SampledNote',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('patient', models.PositiveIntegerField(help_text="The patient's place in the sample.")),
                ('patient_notes', models.PositiveIntegerField(help_text='How many notes the release has of this patient.')),
                ('spans', models.JSONField(help_text='All that the annotators tagged.', null=True)),
                ('leaks', models.JSONField(default=list)),
                ('counts', models.JSONField(help_text='For each kind, its identifiers and its leaks.', null=True)),
                ('has_leak', models.BooleanField(default=False)),
                ('sure', models.PositiveIntegerField(default=0, help_text='Spans that the release was sure of, and replaced.')),
                ('confirmed', models.PositiveIntegerField(default=0, help_text='Those of them that the annotators tagged too.')),
                ('familiar', models.BooleanField(default=False, help_text='All who annotated it had seen spans on it before.')),
                ('note', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpora.note')),
                ('sample', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='notes', to='oversight.auditsample')),
            ],
            options={
                'ordering': ['patient', 'id'],
            },
        ),
        migrations.AddConstraint(
            model_name='auditsample',
            constraint=models.UniqueConstraint(fields=('project', 'number'), name='one_sample_a_number'),
        ),
        migrations.AddConstraint(
            model_name='policychange',
            constraint=models.UniqueConstraint(fields=('project', 'number'), name='one_policy_change_a_number'),
        ),
        migrations.AddConstraint(
            model_name='recipient',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='one_recipient_a_name'),
        ),
        migrations.AddConstraint(
            model_name='request',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('state', 'approved'), _negated=True), ('expires_at__isnull', False), _connector='OR'), name='approval_has_a_term'),
        ),
        migrations.AddConstraint(
            model_name='samplednote',
            constraint=models.UniqueConstraint(fields=('sample', 'note'), name='one_sampling_a_note'),
        ),
    ]
